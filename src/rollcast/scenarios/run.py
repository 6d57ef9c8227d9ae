"""The scenarios' stage: a file for each model and scenario, and then two tables."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollcast.data.frequencies import PER_YEAR
from rollcast.evaluation.forecasts import QUANTILES, score_forecast
from rollcast.evaluation.predictive import Predictive, derived, predictives
from rollcast.models.information import Information
from rollcast.models.registry import Var, parse_model
from rollcast.planning.plan import Plan, ScenarioJob
from rollcast.planning.task import Task, random_stream
from rollcast.scenarios.assumptions import Refused
from rollcast.scenarios.conditional import DIFFERENCES, Baseline, Conditional
from rollcast.store.atomic import write_text
from rollcast.store.draws import StoredFit, read_draws, write_draws
from rollcast.store.manifest import SCENARIO_TABLES
from rollcast.store.posteriors import read_posterior
from rollcast.store.tables import write_table

MADE, REFUSED, NOT_TAKEN = "made", "refused", "not supported"
CHECKS = ["scenario", "model", "status", "reason", "effective_paths", "tail_probability"]
SUMMARY = ["mean", "sd", *QUANTILES]
ROUNDING = 1e-6  # of draws that are stored in single precision


def simulate_job(study: Path, job: ScenarioJob, task: Task, fitted: StoredFit) -> Conditional:
    model = parse_model(task.recipe.settings)
    if not isinstance(model, Var) or "posterior" not in fitted.lineage:
        raise Refused("its current fit has no stored posterior.")
    baseline = Baseline(
        model,
        read_posterior(study / job.fit.posterior_path, fitted.lineage["posterior"]),
        Information(task.window(), task.steps),
        pd.Period(task.origin, task.recipe.frequency),
        job.quantities,
    )
    found = baseline.under(job.assumptions, scenario_stream(task.recipe.seed, task.origin))
    return found._replace(forecast=task.completed(found.forecast))


def scenario_stream(seed: int, origin: str) -> np.random.Generator:
    """The same for every scenario, so that the differences between them have little noise."""
    return random_stream(seed, origin, "scenarios")


def make_scenario(study: Path, job: ScenarioJob, task: Task, fitted: StoredFit) -> None:
    """A refusal is a result too. The check is written last, as the sign that the job is done."""
    try:
        found = simulate_job(study, job, task, fitted)
    except Refused as refusal:
        check: dict[str, Any] = {"status": REFUSED, "reason": str(refusal)}
    else:
        about = {"key": job.key, "fit": job.fit.key, "shape": found.forecast.value.shape}
        about |= {"assumptions": [assumption._asdict() for assumption in job.assumptions]}
        forecast = replace(found.forecast, tables={"differences": found.differences})
        write_draws(study / job.draws_path, forecast, fitted.lineage | about)
        check = {"status": MADE, "reason": found.note, "effective_paths": found.effective_paths}
        check["tail_probability"] = found.tail_probability
    write_text(study / job.path, json.dumps(check))


def is_made(study: Path, job: ScenarioJob) -> bool:
    try:
        if json.loads((study / job.path).read_bytes())["status"] == MADE:
            read_draws(study / job.draws_path, job.key)
    except OSError, ValueError, KeyError:
        return False
    return True


def scenario_tables(study: Path, plan: Plan, current: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """From the jobs' files, beside the plain forecasts of the table `current`."""
    checks, parts = [], [current.head(0).reindex(columns=["scenario", *current, *DIFFERENCES])]
    for scenario in plan.scenarios:
        for label in [*plan.models, *plan.scoring.pools]:
            job = plan.scenario_jobs.get((scenario, label))
            if job:
                check = json.loads((study / job.path).read_bytes())
            else:
                check = {"status": NOT_TAKEN, "reason": _why_not(plan, scenario, label)}
            checks.append({"scenario": scenario, "model": label} | check)
            if job and check["status"] == MADE:
                stored = read_draws(study / job.draws_path, job.key)
                rows = beside_plain(stored, job.quantities, current[current["model"] == label])
                parts.append(rows.assign(scenario=scenario)[parts[0].columns])
    scenarios = pd.concat(parts[1:] or parts, ignore_index=True).astype({"scenario": "str"})
    return dict(
        zip(SCENARIO_TABLES, [scenarios, pd.DataFrame(checks, columns=CHECKS)], strict=True)
    )


def beside_plain(
    stored: StoredFit, quantities: dict[str, dict[str, str]], plain: pd.DataFrame
) -> pd.DataFrame:
    """The rows of `plain`, which has variable, horizon and mean, as they are under the scenario.

    The difference is known better than either mean, so the mean is the plain one plus that.
    """
    draws, lineage = predictives(stored, with_levels=bool(quantities)), stored.lineage
    for name, how in quantities.items():
        modelled, year = lineage["transforms"][how["series"]], PER_YEAR[lineage["frequency"]]
        draws[name] = derived(draws[how["series"]], how["transform"], modelled, year)
    parts = {name: _summary(paths) for name, paths in draws.items()}
    keys = ["variable", "horizon"]
    under = pd.concat(parts, names=keys).join(stored.forecast.tables["differences"].set_index(keys))
    under = under.loc[pd.MultiIndex.from_frame(plain[keys])].set_axis(plain.index)
    under["mean"] = (plain["mean"] + under["difference"]).clip(under["lowest"], under["highest"])
    moved = under["mean"] - plain["mean"] - under["difference"]
    under[DIFFERENCES] = under[DIFFERENCES].add(moved, axis=0)
    is_unmoved = (under["sd"] == 0) & np.isclose(under["mean"], plain["mean"], ROUNDING, 0)
    under.loc[is_unmoved, DIFFERENCES] = 0.0
    return plain.assign(**under[[*SUMMARY, *DIFFERENCES]])


def _summary(paths: Predictive) -> pd.DataFrame:
    """By horizon. What the scenario fixes is given as it was stated, without rounding errors."""
    found = score_forecast(paths, np.full(len(paths.value), np.nan))
    found |= {"lowest": paths.value.min(axis=(1, 2)), "highest": paths.value.max(axis=(1, 2))}
    table = pd.DataFrame(found, range(1, len(paths.value) + 1))
    is_fixed = table["sd"] <= ROUNDING * table["sd"].max() + 1e-12 * table["mean"].abs()
    for column in ["lowest", "highest", *QUANTILES]:
        table.loc[is_fixed, column] = [float(f"{x:.12g}") for x in table["mean"][is_fixed]]
    return table.assign(sd=table["sd"].mask(is_fixed, 0))


def write_scenario_tables(study: Path, plan: Plan) -> None:
    folder = study / plan.run_path
    tables = scenario_tables(study, plan, pd.read_parquet(folder / "current.parquet"))
    for name, table in tables.items():
        write_table(folder, name, table)


def _why_not(plan: Plan, scenario: str, label: str) -> str:
    if label not in plan.scenario_models:
        kind = plan.models[label].settings["type"] if label in plan.models else "a pool"
        return f"only a VAR takes a scenario, and this is {kind}."
    seen = plan.models[label].series
    if unseen := [one.series for one in plan.scenarios[scenario] if one.series not in seen]:
        return f"the model does not see {unseen[0]}."
    return "its current fit failed."
