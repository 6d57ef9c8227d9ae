"""A Bayesian nowcaster: a monthly factor model, with a bridge to each quarterly series."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.errors import InputError
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Table
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.mcmc import Effort, MarkovChainModel, Sampler
from rollcast.models.window import Window
lazy from rollcast.models.nowcast.grid import Layout
lazy from rollcast.models.nowcast.paths import simulate_nowcast
lazy from rollcast.models.nowcast.sampler import NowcastSampler
lazy from rollcast.sampling.future import named


class Nowcast(MarkovChainModel):
    """Quarterly targets from monthly indicators, with stochastic volatility and outliers."""

    # Two antithetic pairs of paths for each draw of the first block.
    usual_effort: ClassVar[Effort] = Effort(warmup=200, draws=700, thin=1)
    first_block: ClassVar[Effort] = Effort(warmup=50, draws=175, thin=1)

    type: Literal["nowcast"] = "nowcast"
    chains: int = Field(2, ge=1, le=256)
    """Independent runs of the sampler. The Monte Carlo error is judged by how well they agree."""
    factors: int = Field(2, ge=0, le=8)
    """Common factors in the monthly indicators. With m indicators at most m - 1 are used."""
    lags: int = Field(3, ge=1, le=12)
    """Months of its own past that enter each indicator's equation, and of the factors' VAR."""
    bridge: float = Field(0.25, gt=0, le=10)
    """The prior's joint size of the indicators' effects on a target, in sds. Data can revise it."""
    drift: float = Field(0.06, ge=0, le=10)
    """Each intercept is a random walk, whose sd over a year is about this many error sds."""
    tails: Literal["normal", "student", "outliers"] = "student"
    """The law of every shock. With `normal`, only the volatility can absorb an extreme month."""

    @property
    def is_multivariate(self) -> bool:
        return True

    @property
    def takes_gaps(self) -> bool:
        return True

    @property
    def takes_months(self) -> bool:
        return True

    @property
    def shortest_window(self) -> int:
        return 16

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(0.15 + self.likely_sweeps(growth=1.2) * 0.3e-6 * periods * series, 50)

    @unhashed
    def tables(self) -> dict[str, Table]:
        columns = {
            "variable": "The series that is forecast.",
            "indicator": "A monthly series.",
            "effect": "The target's move when the indicator's quarterly value rises by one sd, "
            "with all other indicators held still.",
            "sd": "The posterior sd of that effect.",
        }
        return {"bridge": Table("The weight of each indicator in a nowcast.", columns)}

    def draw_bytes(self, series: int) -> int:
        return 20_000  # with a few dozen indicators, which `series` does not count

    def new_sampler(self, window: Window, rng: Generator) -> Sampler:
        return NowcastSampler(self, window, rng)

    def forecast(self, posterior: Arrays, information: Information, rng: Generator) -> Forecast:
        if information.assumed:
            raise InputError("nowcast takes no scenario. Use a VAR, such as bvar_sv.")
        return simulate_nowcast(self, posterior, information, rng)

    def traces_of(self, posterior: Arrays, window: Window) -> dict[str, Floats]:
        layout, volatility = Layout.of(posterior), named(posterior["volatility"])
        return {
            f"{name}[{target}]": self.for_each_path(trace[:, :, layout.quarterly_column(target)])
            for name, trace in [
                ("last_intercept", posterior["last_intercept"]),
                ("last_log_variance", volatility["last_log_variance"]),
            ]
            for target in window.targets
        }

    def tables_of(self, posterior: Arrays, window: Window) -> dict[str, pd.DataFrame]:
        layout, tables = Layout.of(posterior), []
        for target in window.targets:
            column = layout.quarterly_column(target)
            effects = layout.unit[column] * posterior["bridge"][:, :, column - layout.monthly]
            mean, sd = np.mean(effects, axis=(0, 1)), np.std(effects, axis=(0, 1))
            indicators = layout.names[layout.factors : layout.monthly]
            table = {"variable": target, "indicator": indicators, "effect": mean, "sd": sd}
            tables.append(pd.DataFrame(table))
        return {"bridge": pd.concat(tables, ignore_index=True)}
