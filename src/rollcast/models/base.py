"""What every model is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.window import Window
from rollcast.settings import Settings


@dataclass(frozen=True)
class Forecast:
    """Draws, each array (chain, draw, target, horizon).

    `value` holds joint paths. Given all else in its draw, a value is location + scale * t(dof),
    which is normal when dof is infinite. A scale of NaN means that no such law is known, as for
    a value that is already out or is held at a bound. Its location is then the value itself.
    """

    value: Floats
    location: Floats
    scale: Floats
    dof: Floats
    traces: dict[str, Floats] = field(default_factory=dict)  # each (chain, draw)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # summaries of the fit
    warnings: tuple[str, ...] = ()  # what a reader of this fit must be told
    # Of a current fit: arrays from which its model can forecast again, with no new sampling.
    posterior: dict[str, np.ndarray] = field(default_factory=dict)
    own_files: dict[str, str] = field(default_factory=dict)  # that a user's model read, by name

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


class Cost(NamedTuple):
    """A guess at what one fit takes, for estimates and for a cluster's reservations."""

    seconds: float
    megabytes: float = 0  # besides the worker's own, and the draws'


class Table(NamedTuple):
    """What one of a forecast's tables holds, in words for the run's columns.md."""

    about: str
    columns: dict[str, str]


class Forecaster(Settings):
    """The settings of anything under a study's `models`, be it fitted here or imported."""

    type: str
    series: list[str] | None = Field(None, min_length=1)
    """The study's series that this model sees. By default, all of them."""
    window: Annotated[int, Field(ge=1)] | Literal["expanding"] | None = None
    """This model's window, in place of the study's."""
    draws: int = Field(2000, ge=2, le=1_000_000)
    """How many paths a forecast has. More make its quantiles smoother, and its file larger."""
    grid: dict[str, list[Any]] = {}
    """Values to try for other settings. Each combination becomes a model."""


class Model(Forecaster):
    """A model is its settings and `fit`, and declares here all that the pipeline knows of it.

    Import anything heavy with `lazy`, since planning loads the class alone.
    """

    # Those that its draws depend on, besides NumPy and pandas. With Numba among them, its kernels
    # are compiled once before the fits fan out.
    libraries: ClassVar[tuple[str, ...]] = ()
    reads_files: ClassVar[bool] = False  # of the user's, which only fitting it can name

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        """Paths through that many periods after `window.data`, of which the edge is the first."""
        raise NotImplementedError

    def as_current(self) -> Self:
        """The model as it makes the current forecast, which deserves more care than a backtest."""
        return self

    @property
    def shortest_window(self) -> int:
        return 4

    @property
    def is_multivariate(self) -> bool:
        """If not, each target is a fit of its own, which sees that series alone."""
        return False

    @property
    def takes_gaps(self) -> bool:
        """Whether it integrates out missing cells, or draws them. If not, a gap is refused."""
        return False

    @property
    def takes_months(self) -> bool:
        """Whether it sees a quarterly study's monthly series month by month."""
        return False

    def outside_code(self) -> dict[str, bytes]:
        """Source files beyond rollcast's that determine the draws, by name."""
        return {}

    @unhashed
    def named_series(self) -> dict[str, list[str]]:
        """Those that its settings name, by setting. Planning checks that it sees them."""
        return {}

    @unhashed
    def nests_a_mean(self) -> bool:
        """Whether a constant mean is a special case of it, as the Clark-West test requires."""
        return False

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(0.01)

    @unhashed
    def stored_draws(self) -> int:
        return self.draws

    @unhashed
    def tables(self) -> dict[str, Table]:
        """Those that its forecasts carry. The report draws each figure whose table it finds."""
        return {}

    @unhashed
    def quickest(self) -> Self:
        """The model with the least effort that still loads all of its code."""
        return self
