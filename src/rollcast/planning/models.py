"""What a plan records of each model, from what the model declares."""

from typing import Any

from rollcast.errors import InputError, about, some
from rollcast.inputs.sample import Sample, find_names
from rollcast.models.base import Forecaster, Model
from rollcast.planning.code import library_versions, model_code, own_code
from rollcast.planning.plan import PlannedModel
from rollcast.redaction import without_secrets
from rollcast.study.grids import Variant
from rollcast.study.schema import Study

WORKER_MEGABYTES = 450
# For one draw of one variable at one horizon: while it is made and written, and compressed.
BYTES_IN_MEMORY, BYTES_ON_DISK = 160, 10


def plan_model(variant: Variant, study: Study, sample: Sample) -> PlannedModel:
    model, known = variant.model, list(sample.transforms)
    with about("series"):
        series = find_names(model.series or known, known, "data.series")
    targets = [name for name in sample.targets if name in series]
    if not targets:
        raise InputError(f"series: it holds no target. Add one of {some(sample.targets)}.")
    window = model.window or study.window
    shared: dict[str, Any] = {"grid": variant.grid, "window": window, "targets": targets}
    shared |= {"settings": stored_settings(model), "code": model_code(model)}
    if not isinstance(model, Model):
        return PlannedModel(**shared, series=targets, compiled=False, seconds=0, megabytes=0)

    for setting, names in model.named_series().items():
        with about(setting):
            find_names(names, series, "this model's series")
    indicators = [name for name in series if name in sample.indicators and model.takes_months]
    if model.takes_months and not indicators:
        raise InputError(
            "it needs quarterly targets and monthly series. Add a monthly file to the data, and "
            "some of its series to data.series."
        )
    periods = window if isinstance(window, int) else max(sample.origins) + 1 - sample.start
    seen, stored = (len(series), len(targets)) if model.is_multivariate else (1, 1)
    current, cells = model.as_current(), stored * study.horizons
    cost, current_cost = model.cost(periods, seen), current.cost(periods, seen)
    draws_megabytes = BYTES_IN_MEMORY * current.stored_draws() * cells / 2**20
    return PlannedModel(
        **shared,
        series=series if model.is_multivariate else targets,
        compiled="numba" in model.libraries and not model.reads_files,
        seconds=round(cost.seconds, 3),
        megabytes=round(WORKER_MEGABYTES + current_cost.megabytes + draws_megabytes),
        disk_megabytes=BYTES_ON_DISK * model.stored_draws() * cells / 1e6,
        libraries=library_versions(model.libraries),
        current_settings=current_settings(model),
        current_effort=round(current_cost.seconds / cost.seconds, 2),
        tables={name: table._asdict() for name, table in model.tables().items()},
        own_code=own_code(model),
        indicators=indicators,
    )


def stored_settings(model: Forecaster) -> dict[str, Any]:
    """The fits' own dates and series stand for those left out, so equal fits get equal keys."""
    settings = model.model_dump(mode="json", exclude={"series", "window", "grid"})
    return settings | ({"path": without_secrets(settings["path"])} if "path" in settings else {})


def current_settings(model: Model) -> dict[str, Any]:
    usual, current = stored_settings(model), stored_settings(model.as_current())
    return {name: value for name, value in current.items() if value != usual[name]}
