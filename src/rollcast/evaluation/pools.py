"""The weights of a pool, from what could have been known at each origin."""

from collections import defaultdict
from typing import Any

import numpy as np

from rollcast.arrays import Floats
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.predictive import Predictive
from rollcast.evaluation.scores import crps

KEPT = (np.arange(200) + 0.5) / 200  # quantiles that stand for a past forecast
FEWEST_OUTCOMES = 4  # before which weights stay equal


class TrackRecord:
    """Past one-step forecasts. They are scored afresh at each origin, as outcomes get revised."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self.past: dict[str, dict[str, dict[int, Floats]]] = defaultdict(lambda: defaultdict(dict))

    def add(self, model: str, origin: str, forecasts: dict[str, Predictive]) -> None:
        for target, draws in forecasts.items():
            quantiles = np.sort(draws.value[0], axis=None)[(KEPT * draws.size).astype(int)]
            self.past[model][target][self.outcomes.rows[origin] + 1] = quantiles

    def weights(self, pool: dict[str, Any], origin: str, vintage: str) -> Floats:
        """One vector for all targets and horizons. Losses multiply, so units do not matter."""
        members, log_losses = [self.past[model] for model in pool["models"]], []
        for target in members[0] if pool["weights"] == "performance" else []:
            known = self.outcomes.known_at(target, origin, vintage)
            made = set.intersection(*(set(member.get(target, {})) for member in members))
            rows = sorted(made.intersection(np.flatnonzero(np.isfinite(known)).tolist()))
            if len(rows) >= FEWEST_OUTCOMES:
                quantiles = np.array([[member[target][row] for row in rows] for member in members])
                log_losses.append(np.log(crps(quantiles, known[rows]).mean(axis=1).clip(1e-300)))
        merit = -pool["power"] * np.mean(log_losses or [np.zeros(len(members))], axis=0)
        weights: Floats = np.exp(merit - merit.max())
        return weights / weights.sum()
