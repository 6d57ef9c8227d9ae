"""What the models that are fitted by a sampler share: they sample, then forecast."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Forecast, Model
from rollcast.models.bounds import censored
from rollcast.models.driver import Arrays, Chain, run_to_tolerance
from rollcast.models.information import Information
from rollcast.models.window import Window

CURRENT_TOLERANCE = 0.05


class SampledModel(Model):
    """A subclass gives `new_chain`, `forecast` and `setting_to_raise`, and the driver runs it.

    A posterior is the chains' draws, each array with the chain as its first axis.
    """

    libraries: ClassVar[tuple[str, ...]] = ("numba", "scipy")

    chains: int = Field(4, ge=1, le=256)
    """Independent runs of the sampler. The Monte Carlo error is judged by how well they agree."""
    tolerance: float = Field(0.1, ge=0.005, le=1)
    """Sampling stops at this Monte Carlo error of centre and spread, in predictive sds."""
    keep_posterior: bool = False
    """Whether a fit keeps its posterior draws, as the current forecast always does."""

    def new_chain(self, window: Window, rng: Generator) -> Chain:
        raise NotImplementedError

    def forecast(self, posterior: Arrays, information: Information, rng: Generator) -> Forecast:
        """Paths through the information's horizons, of shadow values: they are not yet censored."""
        raise NotImplementedError

    def setting_to_raise(self) -> str:
        """The one that gives more work to a fit that missed its tolerance."""
        raise NotImplementedError

    def can_be_checked(self) -> bool:
        """Whether its budget is enough for the chains' agreement to tell their error."""
        return True

    def traces_of(self, posterior: Arrays, window: Window) -> dict[str, Floats]:
        """Parameters for the convergence table, each with the (chain, draw) of the forecast."""
        return {}

    def tables_of(self, posterior: Arrays, window: Window) -> dict[str, pd.DataFrame]:
        """The summaries of a fit that `tables` declares."""
        return {}

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        information = Information(window, horizons)
        posterior, forecast, error = run_to_tolerance(
            partial(self.new_chain, window),
            lambda posterior, stream: self.forecast(posterior, information, stream),
            self.chains,
            self.tolerance,
            rng,
        )
        return replace(
            censored(forecast, window),
            traces=self.traces_of(posterior, window),
            tables=self.tables_of(posterior, window),
            warnings=() if error <= self.tolerance and self.can_be_checked() else (self._flag(),),
            posterior=posterior if self.keep_posterior else {},
        )

    def as_current(self) -> Self:
        """It halves the tolerance, but not to below CURRENT_TOLERANCE."""
        tolerance = min(self.tolerance, max(self.tolerance / 2, CURRENT_TOLERANCE))
        return self.model_copy(update={"tolerance": tolerance, "keep_posterior": True})

    @unhashed
    def nests_a_mean(self) -> bool:
        return True

    def _flag(self) -> str:
        if self.chains == 1:
            return "the forecast is unreliable, since one chain cannot be checked: raise `chains`"
        setting = self.setting_to_raise()
        return f"the forecast is unreliable, since it depends on the seed: raise `{setting}`"
