"""From a table's row, a figure or a draw file back to the fits behind it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rollcast.audit.runs import Run, find_run, runs_under
from rollcast.data.transforms import periods_lost, transformed
from rollcast.errors import InputError, count, some
from rollcast.evaluation.accuracy import common_sample, samples
from rollcast.planning.plan import WHOLE, Fit, code_path, models_behind, own_file_path
from rollcast.store.manifest import SCENARIO_TABLES

FILTERS = ("model", "origin", "variable", "horizon", "sample", "as_of", "scenario")
AVERAGES = {"scores", "subsample_scores", "relative_scores", "comparisons", "energy"}
MOST_LISTED = 12


class Traced(NamedTuple):
    run: Run
    fits: list[Fit]
    scenarios: Sequence[str] = ()  # that those fits were put under


def fits_behind(path: Path, row: int | None, chosen: dict[str, Any]) -> Traced:
    """`row` counts as a spreadsheet does, with the header as 1. `chosen` narrows by column."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file.")
    if path.resolve().parent.parent.name == "draws":
        return _of_draw_file(path.resolve())
    if path.resolve().parent.parent.name == "scenarios" and path.is_file():
        return _of_scenario_file(path.resolve())
    is_nested = path.parent.name in ("figures", "latex")
    run = find_run(path if path.is_dir() else path.parents[is_nested], path)
    chosen = _of_figure(run, path.stem) | chosen if path.parent.name == "figures" else chosen
    baselines = []
    if row is not None:
        table = run.table(path.stem).rename(columns={"equation": "variable"})
        cells = row_of(table, row, path)
        chosen = {name: cells[name] for name in FILTERS if cells.get(name)} | chosen
        if {"ratio", "crps_ratio", "cumulative"} & set(table):
            baselines = [cells.get("baseline", run.plan.scoring.baselines[0])]
    scenarios = []
    if path.stem in SCENARIO_TABLES or path.stem.endswith("-scenarios"):
        scenarios = [chosen.pop("scenario")] if "scenario" in chosen else list(run.plan.scenarios)
        chosen |= _now(run)
    if not (fits := _select(run, chosen, baselines, scored_only=path.stem in AVERAGES)):
        raise InputError(f"no fit in {path} has {some([f'{k} {v}' for k, v in chosen.items()])}.")
    return Traced(run, fits, scenarios)


def row_of(table: pd.DataFrame, row: int, path: Path) -> pd.Series:
    if not 2 <= row <= len(table) + 1:
        raise InputError(f"{path} has rows 2 to {len(table) + 1}, after its header.")
    return table.iloc[row - 2]


def current_fits_behind(run: Run, chosen: dict[str, Any]) -> list[Fit]:
    return _select(run, chosen | _now(run), [], scored_only=False)


def _now(run: Run) -> dict[str, Any]:
    return {"origin": run.plan.current_fits[0].origin, "as_of": run.plan.current_fits[0].as_of}


def _of_scenario_file(path: Path) -> Traced:
    for run in runs_under(path.parents[2]):
        for (name, _), job in run.plan.scenario_jobs.items():
            if path in (run.study / job.path, run.study / job.draws_path):
                return Traced(run, [job.fit], [name])
    raise InputError(f"{path} is in no finished run.")


def _of_draw_file(path: Path) -> Traced:
    for run in runs_under(path.parents[2]):
        if fits := [fit for fit in run.plan.fits if run.study / fit.path == path]:
            return Traced(run, fits)
    raise InputError(f"{path} is in no finished run.")


def _of_figure(run: Run, stem: str) -> dict[str, Any]:
    found = {"variable": name} if (name := run.manifest["figures"].get(stem)) else {}
    if stem.endswith(("-first-forecast", "-first-warp", "-fit")):
        return found | {"origin": run.plan.origins[0]}
    if stem.endswith(("-latest-forecast", "-latest-warp")):
        return found | {"origin": run.plan.origins[-1]}
    return found


def _select(run: Run, chosen: dict[str, Any], baselines: list[str], scored_only: bool) -> list[Fit]:
    plan, rows = run.plan, run.table("forecasts")
    if "as_of" in chosen and "as_of" in rows:
        rows = rows[rows["as_of"] == chosen["as_of"]]
    if scored_only:
        by_sample = dict(samples(common_sample(rows), plan.scoring))
        rows = by_sample[chosen.get("sample", WHOLE)]
    for name in {"origin", "variable", "horizon"} & set(chosen):
        rows = rows[rows[name] == chosen[name]]
    if "model" in chosen:
        labels = [chosen["model"], *baselines]
        members = [models_behind(plan.scoring.pools.get(x, {"models": [x]})) for x in labels]
        rows = rows[rows["model"].isin([model for models in members for model in models])]
    wanted = set(zip(rows["model"], rows["key"], strict=True))
    return [fit for fit in plan.fits if (fit.model, fit.key) in wanted]


def lineage(run: Run, fits: list[Fit], scenarios: Sequence[str] = ()) -> dict[str, Any]:
    """What each fit's own file says of it, which reading checks against its digest."""
    listed = [{"model": fit.model, "file": fit.path, **run.read(fit).lineage} for fit in fits]
    about = {name: run.manifest[name] for name in ("study", "run", "digest", "sources")}
    under = [
        {
            "scenario": name,
            "model": model,
            "assumed": [f"{one.place}: {one.stated}" for one in job.assumptions],
            "file": job.draws_path if (run.study / job.draws_path).exists() else job.path,
            "posterior": job.fit.posterior_path,
            "code": job.code,
        }
        for (name, model), job in run.plan.scenario_jobs.items()
        if name in scenarios and job.fit in fits
    ]
    return about | {"snapshot": run.plan.snapshot_path, "fits": listed, "scenarios": under}


def describe_lineage(found: dict[str, Any]) -> Iterator[str]:
    yield f"{count(len(found['fits']), 'fit')} of {found['study']}, run {found['run']}"
    yield f"Digest: {found['digest']}"
    for source in found["sources"]:
        when = f", downloaded {source['downloaded']}" if "downloaded" in source else ""
        yield f"Source: {source['name']}{when}, SHA-256 {source['sha256']}"
    yield f"Stored values: {found['snapshot']}. --values prints each fit's."
    groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for fit in found["fits"]:
        libraries = ", ".join(f"{name} {version}" for name, version in fit["libraries"].items())
        shared = (
            f"\n{fit['model']}: {json.dumps(fit['settings'])}",
            f"  series: {some([f'{name} ({how})' for name, how in fit['transforms'].items()], 20)}",
            f"  seed {fit['seed']}, {code_path(fit['code'])}, {libraries}, {fit['platform']}",
            *(
                f"  read {name}, copied to {own_file_path(name, contents)} if it is a small file"
                for name, contents in fit.get("own_files", {}).items()
            ),
        )
        groups.setdefault(shared, []).append(fit)
    for heading, fits in groups.items():
        yield from heading
        for fit in fits[:MOST_LISTED]:
            vintage = f" of vintage {fit['vintage']}" if fit["vintage"] else ""
            yield f"  {fit['file']}  trained on {fit['first']} to {fit['last']}{vintage}"
            yield from _describe_raggedness(fit)
        if len(fits) > MOST_LISTED:
            yield f"  and {len(fits) - MOST_LISTED} more; --json lists all"
    for one in found["scenarios"]:
        yield f"\n{one['model']} under {one['scenario']}: {one['file']}, from {one['posterior']}"
        yield from (f"  {assumed}" for assumed in one["assumed"])


def _describe_raggedness(fit: dict[str, Any]) -> Iterator[str]:
    if "as_of" in fit:
        yield f"    as of month {fit['as_of']} after {fit['origin']}"
    if gaps := [f"{name} in {some(at)}" for name, at in fit.get("gaps", {}).items()]:
        yield f"    not published, and treated as unknown: {'; '.join(gaps)}"
    if ends := [f"{name} to {end}" for name, end in fit.get("known_to", {}).items()]:
        yield f"    also out: {some(ends, MOST_LISTED)}"


def training_values(run: Run, fit: Fit) -> pd.DataFrame:
    """As published and as transformed, to the end of the ragged edge; empty where none was out.

    The first rows only feed the transforms.
    """
    task, parts = run.tasks.of(fit), []
    names: dict[str, Any] = {"model": fit.model, "origin": fit.origin}
    names |= {"as_of": fit.as_of} if fit.as_of else {}
    for raw in task.as_published():
        first = pd.Period(fit.first, run.plan.frequency).asfreq(raw.index.freq, "start")
        for name in raw:
            how = run.plan.transforms[name]
            published = raw.loc[first - periods_lost(how, raw.index) :, [name]]
            values = {
                "series": name,
                "period": published.index.astype(str),
                "published": published[name].to_numpy(),
                "trained_on": transformed(published, {name: how})[name].to_numpy(),
            }
            parts.append(pd.DataFrame(names | values))
    return pd.concat(parts)
