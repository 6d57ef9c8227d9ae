"""Check and resolve what a study says about scoring."""

from typing import Any

import pandas as pd

from rollcast.data.frequencies import frequency_of, periods_per_year
from rollcast.data.levels import CUMULATIVE
from rollcast.data.periods import parse_period
from rollcast.data.transforms import resolve_transform
from rollcast.errors import InputError, about
from rollcast.inputs.sample import Sample, find_names
from rollcast.inputs.sources import Sources
from rollcast.models.base import Model
from rollcast.models.naive import Mean
from rollcast.planning.code import scoring_code
from rollcast.planning.plan import WHOLE, PlannedModel, Scoring
from rollcast.study.grids import Variant
from rollcast.study.schema import Study

MOST_DRAWN = 6  # by default, since each variable's figures add to the page's size


def plan_scoring(
    study: Study,
    sample: Sample,
    variants: dict[str, Variant],
    models: dict[str, PlannedModel],
    sources: Sources,
) -> Scoring:
    pools, quantities = _pools(study, models), _quantities(study, sample)
    with about("baseline"):
        labels = [*models, *pools]
        baselines = [_one(name, labels, "the models") for name in study.baseline] or labels[:1]
    with about("thresholds"):
        variables = [*sample.targets, *quantities]
        thresholds: dict[str, float | list[dict[str, float]]] = {
            _one(name, variables, "the targets"): [
                threshold.model_dump(exclude_none=True) for threshold in asked
            ]
            for name, asked in study.thresholds.items()
        }
    with about("figures"):
        asked = variables[:MOST_DRAWN] if study.figures is None else study.figures
        figures = find_names(asked, variables, "the targets")
    return Scoring(
        release=study.data.release,
        recessions=_recessions(study.data.recessions, sample, sources),
        baselines=baselines,
        nested=_nested(study, variants, baselines[0]),
        pools=pools,
        quantities=quantities,
        subsamples=_subsamples(study, frequency_of(sample.periods)),
        thresholds=thresholds,
        figures=figures,
        figure_formats=sorted(set(study.figure_formats) - {"svg"}),
        code=scoring_code(),
        unscored_origin=_unscored_origin(study, sample),
        carried={name: labels for name in sample.targets if (labels := sample.carried(name))},
    )


def _one(name: str, known: list[str], among: str) -> str:
    return find_names([name], known, among)[0]


def _unscored_origin(study: Study, sample: Sample) -> str:
    """The tests need origins that are evenly spaced."""
    first = parse_period(study.origins.first, frequency_of(sample.periods))
    last = sample.periods[max(sample.origins)]
    return str(last) if (last - first).n % study.origins.every else ""


def _nested(study: Study, variants: dict[str, Variant], baseline: str) -> list[str]:
    if study.nested is not None:
        with about("nested"):
            return find_names(study.nested, list(variants), "the models")
    if baseline not in variants or not isinstance(variants[baseline].model, Mean):
        return []
    return [
        label
        for label, (model, _) in variants.items()
        if isinstance(model, Model) and model.nests_a_mean()
    ]


def _pools(study: Study, models: dict[str, PlannedModel]) -> dict[str, dict[str, Any]]:
    fitted = [label for label, model in models.items() if not model.is_imported]
    pools = {}
    for label, pool in study.pools.items():
        with about(f"pools.{label}"):
            if label in models:
                raise InputError("a model has this label too. Rename one.")
            members = find_names(pool.models or fitted, fitted, "the models that can be pooled")
            if not members:
                raise InputError("the study has no model that can be pooled.")
            shared = set.intersection(*(set(models[member].targets) for member in members))
            if not shared and not pool.per_target:
                raise InputError("its models share no target. Set per_target: true.")
            centre = pool.centre and _one(pool.centre, list(models), "the models")
            pooled = {target for member in members for target in models[member].targets}
            if centre and pooled.isdisjoint(models[centre].targets):
                raise InputError(f"centre: {centre} forecasts none of the pool's targets.")
        pools[label] = pool.model_dump() | {"models": members, "centre": centre}
    return pools


def _quantities(study: Study, sample: Sample) -> dict[str, dict[str, str]]:
    quantities = {}
    for name, quantity in study.quantities.items():
        with about(f"quantities.{name}"):
            if name in sample.transforms:
                raise InputError("a series has this name too. Choose another.")
            how = quantity.transform.casefold()
            quantities[name] = {
                "series": _one(quantity.series, sample.targets, "the targets"),
                "transform": how if how == CUMULATIVE else resolve_transform(how, None),
            }
    return quantities


def _subsamples(study: Study, frequency: str) -> dict[str, dict[str, Any]]:
    subsamples = {}
    for name, subsample in study.subsamples.items():
        with about(f"subsamples.{name}"):
            if name == WHOLE:
                raise InputError("that is the whole sample's name. Choose another.")
            if subsample.recessions is not None and not study.data.recessions:
                raise InputError("it needs data.recessions.")
            ends = subsample.model_dump(include={"first", "last"}, exclude_none=True)
            periods = {end: str(parse_period(text, frequency)) for end, text in ends.items()}
        subsamples[name] = subsample.model_dump() | periods
    return subsamples


def _recessions(location: str | None, sample: Sample, sources: Sources) -> dict[str, bool]:
    if not location:
        return {}
    with about("data.recessions"):
        panel = sources.finest(location)
        indicator = panel.values[panel.find(panel.values.columns[0])].dropna()
        if panel.values.shape[1] > 1 or not indicator.isin([0, 1]).all():
            raise InputError(f"{location} should hold one series, of 0 and 1.")
        is_daily = frequency_of(indicator.index) == "D"
        if not is_daily and periods_per_year(indicator.index) < periods_per_year(sample.periods):
            raise InputError(f"{location} has a lower frequency than the data.")
    coarse = recession_periods(indicator, frequency_of(sample.periods))
    used = coarse.loc[sample.periods[sample.start] : sample.periods[-1]]
    return {str(period): bool(value) for period, value in used.items()}


def recession_periods(indicator: pd.Series, frequency: str) -> pd.Series:
    """Those that are mostly in recession; and all that a recession touches if it fills none."""
    periods, in_recession = indicator.index.asfreq(frequency), indicator == 1
    is_mostly = indicator.groupby(periods).transform("mean") >= 0.5
    spells = (indicator.diff() != 0).cumsum()
    is_too_brief = in_recession & ~is_mostly.groupby(spells).transform("any")
    return (is_mostly | is_too_brief).groupby(periods).any()
