"""How well each model had forecast one step ahead, as that could be judged at an origin."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.predictive import Predictive, predictives
from rollcast.evaluation.scores import crps
from rollcast.planning.plan import Fit, Plan
from rollcast.store.draws import StoredFit

KEPT = (np.arange(200) + 0.5) / 200  # the quantiles that stand for a past forecast
OneStep = dict[str, Floats]  # those of one fit, by target


def one_step(forecasts: dict[str, Predictive]) -> OneStep:
    return {
        target: np.sort(draws.value[0], axis=None)[(KEPT * draws.size).astype(int)]
        for target, draws in forecasts.items()
    }


def judged_models(plan: Plan) -> set[str]:
    """Those whose weight in some pool depends on their record."""
    pools = plan.scoring.pools.values()
    return {model for pool in pools if pool["weights"] == "performance" for model in pool["models"]}


class Track:
    """One model's one-step forecasts of one target, by the row of the period that is forecast."""

    def __init__(self, periods: int) -> None:
        self.fits: dict[int, Fit] = {}
        self.losses = np.full(periods, np.nan)
        self.scored_against = np.full(periods, np.nan)


class TrackRecord:
    """Origins can be asked for in any order. A fit is read only if it is not in `forecasts`."""

    def __init__(self, plan: Plan, outcomes: Outcomes, read: Callable[[Fit], StoredFit]) -> None:
        self.outcomes, self.read = outcomes, read
        self.forecasts: dict[str, OneStep] = {}  # by the fit's key
        self.judged = judged_models(plan)
        self.tracks = defaultdict[tuple[str, str, int], Track](lambda: Track(len(outcomes.labels)))
        for fit in plan.fits:
            if fit.model in self.judged:
                for target in plan.series_of(fit)[1]:
                    track = self.tracks[fit.model, target, fit.as_of]
                    track.fits[outcomes.rows[fit.origin] + 1] = fit

    def losses(self, model: str, target: str, now: Fit) -> Floats:
        """CRPS by period, against the outcomes as `now` knew them, and NaN where there is none."""
        known = self.outcomes.known_at(target, now.origin, now.vintage)
        track, is_out = self.tracks[model, target, now.as_of], np.isfinite(known)
        is_new_or_revised = is_out & (known != track.scored_against[: len(known)])
        for row in np.flatnonzero(is_new_or_revised).tolist():
            if row in track.fits:
                track.losses[row] = crps(self._forecast(track.fits[row])[target], known[row])
            track.scored_against[row] = known[row]
        return np.where(is_out, track.losses[: len(known)], np.nan)

    def as_rows(self, fits: list[Fit]) -> list[dict[str, Any]]:
        """What `restore` needs of these fits, as rows of a table."""
        return [
            {"model": fit.model, "origin": fit.origin, "key": fit.key, "target": target}
            | {"quantiles": quantiles.tobytes().hex()}
            for fit in fits
            if fit.model in self.judged
            for target, quantiles in self.forecasts[fit.key].items()
        ]

    def restore(self, rows: pd.DataFrame) -> None:
        for key, target, text in rows[["key", "target", "quantiles"]].itertuples(index=False):
            self.forecasts.setdefault(key, {})[target] = np.frombuffer(bytes.fromhex(text))

    def _forecast(self, fit: Fit) -> OneStep:
        if fit.key not in self.forecasts:
            self.forecasts[fit.key] = one_step(predictives(self.read(fit), with_levels=False))
        return self.forecasts[fit.key]
