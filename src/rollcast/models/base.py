"""What every model is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.data.periods import periods_per_year
from rollcast.settings import Settings


@dataclass(frozen=True)
class Window:
    """Transformed training data. It holds nothing after the origin, so no model can look ahead."""

    data: pd.DataFrame  # consecutive periods by series, all finite
    targets: tuple[str, ...]  # the series to forecast

    @property
    def y(self) -> Floats:
        """The one series that a univariate model sees."""
        return self.data[self.targets[0]].to_numpy()

    @property
    def periods_per_year(self) -> int:
        return periods_per_year(self.data.index)


@dataclass(frozen=True)
class Forecast:
    """Draws, each array (chain, draw, target, horizon).

    `value` holds joint paths. Given all else in its draw, a value is location + scale * t(dof),
    which is normal when dof is infinite. A scale of NaN means that no such law is known.
    """

    value: Floats
    location: Floats
    scale: Floats
    dof: Floats
    traces: dict[str, Floats] = field(default_factory=dict)  # each (chain, draw)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # summaries of the fit
    warnings: tuple[str, ...] = ()  # what a reader of this fit must be told

    @classmethod
    def univariate(
        cls,
        value: Floats,
        location: Floats | float,
        scale: Floats | float,
        dof: Floats | float = np.inf,
        *,
        traces: dict[str, Floats] | None = None,
        tables: dict[str, pd.DataFrame] | None = None,
        warnings: Sequence[str] = (),
    ) -> Self:
        """From paths, (draw, horizon) or (chain, draw, horizon), and what broadcasts to them."""
        shape = (-1, value.shape[-2], 1, value.shape[-1])
        value, location, scale, dof = (
            array.reshape(shape) for array in np.broadcast_arrays(value, location, scale, dof)
        )
        return cls(value, location, scale, dof, traces or {}, tables or {}, tuple(warnings))


class Model(Settings):
    """A model is its settings and `fit`. Import heavy libraries inside `fit`: planning skips it."""

    compiled: ClassVar[bool] = False  # its kernels are compiled once, before the fits fan out

    type: str
    series: list[str] | None = Field(None, min_length=1)
    """The study's series that this model sees. By default, all of them."""
    window: int | Literal["expanding"] | None = None
    """This model's window, in place of the study's."""
    draws: int = Field(2000, ge=2, le=1_000_000)
    """Paths to simulate."""
    grid: dict[str, list[Any]] = {}
    """Values to try for other settings. Each combination becomes a model."""

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        raise NotImplementedError

    @property
    def shortest_window(self) -> int:
        return 4

    @property
    def is_multivariate(self) -> bool:
        """If not, each target is a fit of its own, which sees that series alone."""
        return False

    def outside_code(self) -> dict[str, bytes]:
        """Source files beyond rollcast's that determine the draws, by name."""
        return {}


class SampledModel(Model):
    compiled: ClassVar[bool] = True

    chains: int = Field(4, ge=1, le=256)
    """Independent runs of the sampler. Convergence is judged by how well they agree."""
    warmup: int = Field(500, ge=0, le=10_000_000)
    """Sweeps that each chain discards."""
    draws: int = Field(500, ge=2, le=1_000_000)
    """Draws that each chain keeps."""
    thin: int = Field(2, ge=1, le=100_000)
    """Sweeps for each draw kept."""
