"""What the vector autoregressions share: their settings, errors, linear part and Gibbs loop."""

from typing import Literal

from pydantic import Field

from rollcast.fingerprint import unhashed
from rollcast.models.sampled import SampledModel


class VectorAutoregression(SampledModel):
    lags: int = Field(4, ge=1, le=60)
    """Lags of every series in every equation."""
    factors: int = Field(3, ge=0, le=50)
    """Common factors in the errors. With m series at most m - 1 are used."""
    volatility: Literal["stochastic", "constant"] = "stochastic"
    """Whether the log variance of each factor and each series' own shock is an AR(1)."""
    tails: Literal["normal", "student", "outliers"] = "student"
    """The law of those factors and shocks."""
    noise_floor: float = Field(0.5, ge=0, le=1)
    """The least sd of a series' own error, as a share of its autoregression's typical error."""

    @property
    def is_multivariate(self) -> bool:
        return True

    @property
    def shortest_window(self) -> int:
        return self.lags + 12

    @unhashed
    def sweep_seconds(self, periods: int, series: int, linear: bool) -> float:
        """A guess, for the errors and any linear part."""
        slopes = series * self.lags
        regression = 5e-11 * periods * slopes * min(periods, slopes) if linear else 0
        return 1e-4 + series * (0.1e-6 * periods + regression)
