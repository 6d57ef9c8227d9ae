"""What the models that are fitted by a sampler share."""

from typing import ClassVar, Self

from pydantic import Field

from rollcast.fingerprint import unhashed
from rollcast.models.base import Model


class SampledModel(Model):
    libraries: ClassVar[tuple[str, ...]] = ("numba", "scipy")

    chains: int = Field(4, ge=1, le=256)
    """Independent runs of the sampler. Convergence is judged by how well they agree."""
    warmup: int = Field(500, ge=0, le=10_000_000)
    """Sweeps that each chain discards."""
    draws: int = Field(500, ge=2, le=1_000_000)
    """Draws that each chain keeps."""
    thin: int = Field(2, ge=1, le=100_000)
    """Sweeps for each draw kept."""

    @property
    def sweeps(self) -> int:
        """Of all chains together."""
        return self.chains * (self.warmup + self.draws * self.thin)

    @unhashed
    def nests_a_mean(self) -> bool:
        return True

    @unhashed
    def stored_draws(self) -> int:
        return self.chains * self.draws

    @unhashed
    def quickest(self) -> Self:
        return self.model_copy(update={"chains": 1, "warmup": 0, "draws": 2, "thin": 1})
