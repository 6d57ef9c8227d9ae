"""Models that are fitted by Markov chains: the effort that they take, and how a chain grows."""

import math
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from rollcast.arrays import Floats, Integers
from rollcast.fingerprint import unhashed
from rollcast.models.driver import Arrays, Chain, concatenated
from rollcast.models.precision import FEWEST_DRAWS
from rollcast.models.sampled import SampledModel
from rollcast.models.window import Window

GROWTH = math.sqrt(2)  # of a chain's length, in each block
WARMUP_SHARE = 0.25  # of a grown chain: one that needs long to be precise needs long to settle
# Each is divided by tolerance^2. A chain's draws and paths are enough for their own noise to be
# harmless. Paths are cheaper, and at long horizons theirs is the larger noise.
MOST_SWEEPS, DRAWS, PATHS = 240, 1.25, 2.5
LARGEST_POSTERIOR = 100e6  # bytes; past this, paths share posterior draws


class Effort(NamedTuple):
    """Of one chain."""

    warmup: int
    draws: int
    thin: int

    @property
    def sweeps(self) -> int:
        return self.warmup + self.draws * self.thin


class Sampler(Protocol):
    """The state of a Markov chain."""

    def constants(self) -> Arrays:
        """What a forecast needs besides the draws."""

    def sample(self, gaps: Integers, rng: Generator) -> Arrays:
        """For each gap, sweep that many times and take a draw. Arrays are (draw, ...)."""


class MarkovChainModel(SampledModel):
    """A subclass gives `new_sampler`, `draw_bytes` and `forecast`."""

    # For those of `warmup`, `draws` and `thin` that a study leaves out, if it states another.
    usual_effort: ClassVar[Effort] = Effort(warmup=500, draws=500, thin=2)
    first_block: ClassVar[Effort] = usual_effort  # at the least, if it states none

    max_sweeps: int | None = Field(None, ge=1, le=1_000_000_000)
    """The most sweeps that a chain takes to meet `tolerance`. By default 240 / tolerance^2."""
    warmup: int | None = Field(None, ge=0, le=10_000_000)
    """Sweeps that each chain discards. Stating this, `draws` or `thin` fixes the chains' length."""
    draws: int | None = Field(None, ge=2, le=1_000_000)  # type: ignore[assignment]
    """Draws that each chain keeps, if its length is to be fixed."""
    thin: int | None = Field(None, ge=1, le=100_000)
    """Sweeps for each draw kept, if a chain's length is to be fixed."""

    @model_validator(mode="after")
    def _one_kind_of_length(self) -> Self:
        if self.max_sweeps and self.stated_effort:
            raise ValueError(
                "max_sweeps cannot go with warmup, draws or thin, which fix the length"
            )
        return self

    def new_sampler(self, window: Window, rng: Generator) -> Sampler:
        raise NotImplementedError

    def draw_bytes(self, series: int) -> int:
        """Roughly, the size of one posterior draw."""
        raise NotImplementedError

    def least_sweeps(self, window: Window) -> int:
        """Roughly, of a chain's first block, if this window needs more than most."""
        return 0

    @property
    def stated_effort(self) -> dict[str, int]:
        return self.model_dump(include=set(Effort._fields), exclude_none=True)

    @property
    def first_effort(self) -> Effort:
        if self.stated_effort:
            return self.usual_effort._replace(**self.stated_effort)
        warmup, draws, thin = self.first_block
        draws = max(draws, round(DRAWS / self.tolerance**2))
        if self.max_sweeps and self.max_sweeps < warmup + draws * thin:
            warmup = min(warmup, self.max_sweeps // 3)
            return Effort(warmup, self.max_sweeps - warmup, thin=1)
        return Effort(warmup, draws, thin)

    @property
    def most_sweeps(self) -> int:
        if self.stated_effort:
            return self.first_effort.sweeps
        return self.max_sweeps or round(MOST_SWEEPS / self.tolerance**2)

    @property
    def paths(self) -> int:
        """That each chain gives. Where they outnumber its posterior draws, they share them."""
        if self.stated_effort:
            return self.first_effort.draws
        return max(self.usual_effort.draws, round(PATHS / self.tolerance**2))

    def posterior_draws(self, series: int) -> int:
        """That each chain holds."""
        room = LARGEST_POSTERIOR / (self.chains * self.draw_bytes(series))
        most = min(self.first_effort.draws, max(room, FEWEST_DRAWS))
        return math.ceil(self.paths / math.ceil(self.paths / most))

    def new_chain(self, window: Window, rng: Generator) -> Chain:
        draws = self.posterior_draws(window.data.shape[1])
        sampler = self.new_sampler(window, rng)
        first = self.first_effort
        stretch = max(min(self.least_sweeps(window), self.most_sweeps) // first.sweeps, 1)
        first = Effort(stretch * first.warmup, first.draws, stretch * first.thin)
        return GrowingChain(sampler, first, draws, self.most_sweeps, rng)

    def setting_to_raise(self) -> str:
        return "draws" if self.stated_effort else "max_sweeps"

    def for_each_path(self, draws: Floats) -> Floats:
        """From (chain, posterior draw, ...) to (chain, path, ...)."""
        return draws.repeat(math.ceil(self.paths / draws.shape[1]), axis=1)[:, : self.paths]

    @unhashed
    def likely_sweeps(self, growth: float) -> float:
        """Of all chains, if they usually end this many times as long as their first block."""
        return self.chains * min(growth * self.first_effort.sweeps, self.most_sweeps)

    @unhashed
    def stored_draws(self) -> int:
        return self.chains * self.paths

    @unhashed
    def quickest(self) -> Self:
        least = {"chains": 1, "warmup": 0, "draws": 2, "thin": 1, "max_sweeps": None}
        return self.model_copy(update=least)


class GrowingChain:
    """However long it grows, it holds one number of draws, spread evenly after its warm-up."""

    def __init__(
        self, sampler: Sampler, first: Effort, draws: int, most_sweeps: int, rng: Generator
    ) -> None:
        self.sampler, self.first, self.size, self.rng = sampler, first, draws, rng
        self.most_sweeps, self.sweeps = most_sweeps, 0
        self.kept: Arrays = {}
        self.kept_at = np.zeros(0, int)  # the sweep that each kept draw followed

    def advance(self) -> None:
        length, warmup = self.first.sweeps, self.first.warmup
        if self.sweeps:
            length = min(math.ceil(GROWTH * self.sweeps), self.most_sweeps)
            warmup = max(warmup, int(WARMUP_SHARE * length))
        # The part already run keeps its share of the draws, and the new part gives the rest.
        start = max(warmup, self.sweeps)
        settled = np.flatnonzero(self.kept_at > warmup)
        staying = min(self.size * (start - warmup) // (length - warmup), settled.size)
        old = settled[_evenly(staying, settled.size) - 1]
        new = start + _evenly(self.size - staying, length - start)
        drawn = self.sampler.sample(np.diff(new, prepend=self.sweeps), self.rng)
        earlier = {name: array[old] for name, array in self.kept.items()}
        self.kept = concatenated([earlier, drawn]) if earlier else drawn
        self.kept_at, self.sweeps = np.append(self.kept_at[old], new), length

    def can_advance(self) -> bool:
        return self.sweeps < self.most_sweeps

    def draws(self) -> Arrays:
        return self.sampler.constants() | self.kept | {"sweeps": np.array(self.sweeps)}


def _evenly(count: int, last: int) -> Integers:
    """That many of 1 to `last`, ending at `last`."""
    return np.arange(1, count + 1) * last // max(count, 1)
