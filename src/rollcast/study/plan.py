"""The frozen plan: all that a run's jobs need to know. It imports nothing heavy."""

import json
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

from rollcast.fingerprint import digest

KEY_LENGTH = 16


class Fit(NamedTuple):
    """One job. Its key covers everything that determines its draws."""

    model: str  # the label
    origin: str  # horizons count from here
    key: str
    first: str  # period of the window
    last: str  # period of the window: the origin, unless a vintage ends early
    vintage: str | None  # None for a study on one file of revised data
    variable: str | None  # the one series of a univariate fit


@dataclass(frozen=True)
class PlannedModel:
    settings: dict[str, Any]  # with every default filled in
    series: list[str]
    targets: list[str]
    code: str  # digest of the code that fits it
    compiled: bool


@dataclass(frozen=True)
class Plan:
    name: str
    study_text: str
    source: dict[str, str]  # where the data came from, and its digest
    snapshot: str  # digest of the stored copy of the series in use
    frequency: str
    start: str
    transforms: dict[str, str]
    targets: list[str]
    recessions: dict[str, bool]  # by period, if the study names an indicator
    horizons: int
    seed: int
    baselines: list[str]
    models: dict[str, PlannedModel]
    fits: list[Fit]
    libraries: dict[str, str]
    evaluation_code: str
    notes: list[str]

    def to_json(self) -> str:
        return json.dumps({f.name: getattr(self, f.name) for f in fields(self)}, default=asdict)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        models = {label: PlannedModel(**model) for label, model in stored["models"].items()}
        return cls(**stored | {"models": models, "fits": [Fit(*fit) for fit in stored["fits"]]})

    @cached_property
    def key(self) -> str:
        """Names the run."""
        return digest(self.to_json())[:KEY_LENGTH]

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], Fit]:
        return {(fit.model, fit.key): fit for fit in self.fits}

    def find_fit(self, model: str, key: str) -> Fit:
        return self._by_key[model, key]

    # Paths within the results folder

    def draws_path(self, fit: Fit) -> str:
        return f"{self.name}/draws/{fit.model}/{fit.origin}-{fit.key}.parquet"

    @property
    def run_path(self) -> str:
        return f"{self.name}/runs/{self.key}"

    @property
    def plan_path(self) -> str:
        return f"{self.name}/plans/{self.key}.json"

    @property
    def snapshot_path(self) -> str:
        return f"{self.name}/data/{self.snapshot}.parquet"
