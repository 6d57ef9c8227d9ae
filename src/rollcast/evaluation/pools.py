"""A study's pools at one origin, weighted by what could have been known then."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import PER_YEAR
from rollcast.errors import InputError
from rollcast.evaluation.centring import centred
from rollcast.evaluation.mixing import Forecasts, mixture, mixture_in_blocks
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.predictive import predictives
from rollcast.evaluation.track_record import TrackRecord, one_step
from rollcast.models.base import Forecast
from rollcast.models.window import Bounds
from rollcast.planning.plan import Fit, Plan, models_behind
from rollcast.store.draws import MEASURES, StoredFit

FEWEST_OUTCOMES = 4  # before which weights stay equal


class Pooled(NamedTuple):
    label: str
    forecasts: Forecasts
    weights: dict[str, np.ndarray]  # columns variable, member and weight


class Pools:
    def __init__(self, plan: Plan, outcomes: Outcomes, read: Callable[[Fit], StoredFit]) -> None:
        self.plan, self.read, self.record = plan, read, TrackRecord(plan, outcomes, read)
        pools = plan.scoring.pools.values()
        self.members = {model for pool in pools for model in models_behind(pool)}
        self.need_levels = any(pool.get("centre") for pool in pools)

    def combine(self, fits: Sequence[Fit], held: Mapping[str, Forecasts]) -> Iterator[Pooled]:
        """Every pool, from the fits of one origin and month, and its members' forecasts there."""
        for fit in fits:
            if fit.model in self.record.judged:
                own = {target: held[fit.model][target] for target in self.plan.series_of(fit)[1]}
                self.record.forecasts[fit.key] = one_step(own)  # which spares reading it again
        for label in self.plan.scoring.pools:
            if pooled := self.pooled(label, fits[0], held):
                yield pooled

    def pooled(self, label: str, now: Fit, held: Mapping[str, Forecasts]) -> Pooled | None:
        """At the origin and month of the fit `now`. None if its members have no forecast there."""
        pool = self.plan.scoring.pools[label]
        models = np.array(pool["models"])
        weights, rows = dict[str, Floats](), list[tuple[str, str, float]]()
        for targets, takes_part in self._groups(pool, held):
            shares = np.zeros(len(models))
            shares[takes_part] = self._weights(pool, models[takes_part].tolist(), targets, now)
            weights |= dict.fromkeys(targets, shares)
            variable = targets[0] if pool.get("per_target") else ""
            rows += [(variable, models[j], shares[j]) for j in np.flatnonzero(takes_part)]
        centre = pool.get("centre")
        if not weights or (centre and centre not in held):
            return None
        mix = mixture if "per_target" in pool else mixture_in_blocks  # older plans lack that key
        forecasts = mix([held.get(model, {}) for model in pool["models"]], weights)
        if centre:
            forecasts |= self._centred(forecasts, held[centre])
        columns = zip(("variable", "member", "weight"), zip(*rows, strict=True), strict=True)
        return Pooled(label, forecasts, {name: np.array(values) for name, values in columns})

    def _centred(self, forecasts: Forecasts, centre: Forecasts) -> Forecasts:
        plan, year = self.plan, PER_YEAR[self.plan.frequency]
        return {
            target: centred(
                draws,
                centre[target].location.mean(axis=(1, 2)),
                plan.transforms[target],
                year,
                Bounds(**plan.bounds.get(target, {})),
            )
            for target, draws in forecasts.items()
            if target in centre
        }

    def _groups(
        self, pool: dict[str, Any], held: Mapping[str, Forecasts]
    ) -> Iterator[tuple[list[str], np.ndarray]]:
        """Targets that share their weights, and which of the pool's models take part in them.

        A target is left out where a fit has failed, so that a pool is the same at every origin.
        """
        models, shared = pool["models"], []
        for target in self.plan.targets:
            is_planned = np.array([target in self.plan.models[model].targets for model in models])
            is_made = np.array([target in held.get(model, {}) for model in models])
            if pool.get("per_target"):
                if is_made.any() and np.array_equal(is_made, is_planned):
                    yield [target], is_made
            elif is_made.all():
                shared.append(target)
        if shared:
            yield shared, np.ones(len(models), bool)

    def _weights(
        self, pool: dict[str, Any], models: list[str], targets: list[str], now: Fit
    ) -> Floats:
        """The targets' mean losses are multiplied together, so that their units do not matter."""
        log_losses = []
        for target in targets if pool["weights"] == "performance" else []:
            losses = np.array([self.record.losses(model, target, now) for model in models])
            common = losses[:, np.isfinite(losses).all(axis=0)]
            if common.shape[1] >= FEWEST_OUTCOMES:
                log_losses.append(np.log(common.mean(axis=1).clip(1e-300)))
        merit = -pool["power"] * np.mean(log_losses or [np.zeros(len(models))], axis=0)
        weights: Floats = np.exp(merit - merit.max())
        return weights / weights.sum()


def pool_draws(
    plan: Plan, outcomes: Outcomes, read: Callable[[Fit], StoredFit], label: str, origin: str
) -> pd.DataFrame:
    """The draws that were scored, as a draw file's columns. `plan` is that of one `as_of`."""
    fits = [fit for fit in plan.fits if fit.origin == origin]
    held: dict[str, Forecasts] = {}
    for fit in fits:
        if fit.model in models_behind(plan.scoring.pools[label]):
            held.setdefault(fit.model, {}).update(predictives(read(fit), with_levels=True))
    if not (pooled := Pools(plan, outcomes, read).pooled(label, fits[0], held)):
        raise InputError(f"{label} has no forecast at {origin}, since one of its models has none.")
    # From (target, measure, horizon, batch, draw) to each measure's (chain, draw, target, horizon).
    stacked = np.array([draws[: len(MEASURES)] for draws in pooled.forecasts.values()])
    forecast = Forecast(*stacked.transpose(1, 3, 4, 0, 2))
    about = {"targets": list(pooled.forecasts), "first_horizon": 1}
    return StoredFit(forecast, about).as_table().to_pandas()
