"""What changed between two runs, and what that did to their forecasts and scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rollcast.audit.revisions.causes import CAUSES, NEWS
from rollcast.audit.runs import Run
from rollcast.data.transforms import transformed
from rollcast.errors import InputError, some, suggest
from rollcast.evaluation.accuracy import SCORES
from rollcast.formatting import readable
from rollcast.planning.changes import Changes
from rollcast.planning.units import label_of, unit_of
lazy from rollcast.report.summary import summarise
lazy from rollcast.report.summary.stored import ScoredRun

MOST_SHOWN, MOST_VARIABLES, MOST_SCORES = 12, 6, 5
MOST_PERIODS, MOST_SERIES = 6, 5  # in a table of causes
COMPARED = {  # the columns that match rows, those that are compared, and the one that ranks them
    "scores": (["model", "variable", "horizon"], ["n", *SCORES], "rmse"),
    "latest": (["model", "variable", "target"], ["origin", "mean", "q05", "q95"], "mean"),
    "forecasts": (
        ["model", "variable", "target", "origin"],
        ["mean", "q05", "q95", "actual"],
        "mean",
    ),
}
NOISE_MARK = "~"


def changed_rows(old: Run, new: Run) -> dict[str, pd.DataFrame]:
    """For each comparison, the rows that both runs have and that differ, largest change first."""
    before, after, found = _tables(old), _tables(new), {}
    for name, (keys, columns, ranking) in COMPARED.items():
        if name != "latest" and "as_of" in before[name] and "as_of" in after[name]:
            keys = [*keys, "as_of"]
        both = before[name][keys + columns].merge(
            after[name][keys + columns], on=keys, suffixes=("_old", "_new")
        )
        pairs = [(both[f"{column}_old"], both[f"{column}_new"]) for column in columns]
        differs = np.any([(a != b) & (a.notna() | b.notna()) for a, b in pairs], axis=0)
        size = (both[f"{ranking}_new"] - both[f"{ranking}_old"]).abs()[differs]
        order = keys + [f"{column}_{side}" for column in columns for side in ("old", "new")]
        found[name] = both.loc[size.sort_values(ascending=False, kind="stable").index, order]
    return found


def _tables(run: Run) -> dict[str, pd.DataFrame]:
    forecasts = run.table("forecasts")
    by_date = forecasts.sort_values([name for name in ("origin", "as_of") if name in forecasts])
    latest = by_date.drop_duplicates(COMPARED["latest"][0], keep="last")
    return {"scores": run.table("scores"), "forecasts": forecasts, "latest": latest}


def check_model(new: Run, model: str | None) -> None:
    labels = [*new.plan.models, *new.plan.scoring.pools]
    if model and model not in labels:
        raise InputError(f"the new run has no model {model}. {suggest(model, labels)}")


def describe_diff(old: Run, new: Run, revisions: pd.DataFrame, model: str | None) -> Iterator[str]:
    """Causes are shown for `model`, or else for the one whose forecast the report leads with."""
    changes = Changes(old.plan, old.vintages, new.plan, new.vintages)
    yield f"From run {old.plan.key} to run {new.plan.key}"
    added, revised = _data_changes(old, new)
    yield from _listed("New data", added)
    yield from _listed("Revised data", revised)
    variables = [name for name in new.plan.variables if name in set(revisions["variable"])]
    summary = summarise(ScoredRun.read(new.study, new.plan))
    leads = {variable.name: variable.lead.model for variable in summary.variables if variable.lead}
    for variable in variables[:MOST_VARIABLES]:
        rows = revisions[revisions["variable"] == variable]
        yield from _describe_variable(new, rows, [model or "", leads.get(variable, "")])
    if len(variables) > MOST_VARIABLES:
        yield f"\nAnd {some(variables[MOST_VARIABLES:])}: --output writes them all."
    if variables:
        yield f"\nA change marked {NOISE_MARK} is within Monte Carlo error."
    else:
        yield "\nThe runs' latest forecasts share no model, variable and period."

    yield from _listed("Settings", changes.in_settings())
    yield from _listed("Files", changes.in_files())
    yield from _listed("Code", changes.in_code())
    changed = changed_rows(old, new)
    yield f"\nForecasts from the same origin: {len(changed['forecasts']) or 'none'} changed"
    scores = changed["scores"]
    shown = f", of which the largest {MOST_SCORES}" if len(scores) > MOST_SCORES else ""
    yield f"Scores: {len(scores) or 'none'} changed{shown}"
    if len(scores):
        columns = scores.head(MOST_SCORES).filter(regex="^(model|var|hor|as_of|n_|rmse_|crps_)")
        yield columns.to_string(index=False, float_format="{:.3f}".format, na_rep="")


def _listed(heading: str, lines: list[str]) -> Iterator[str]:
    yield f"\n{heading}:" if lines else f"\n{heading}: no change"
    yield from (f"  {line}" for line in lines[:MOST_SHOWN])
    if len(lines) > MOST_SHOWN:
        yield f"  and {len(lines) - MOST_SHOWN} more"


def _data_changes(old: Run, new: Run) -> tuple[list[str], list[str]]:
    """What the two current forecasts saw of each series, in the new run's units. Targets first."""
    was, now, added, revised = _seen(old), _seen(new), [], []
    for name in sorted(now, key=lambda name: name not in new.plan.targets):
        if name not in was or was[name].index.dtype != now[name].index.dtype:
            continue
        how = {name: new.plan.transforms[name]}
        before, after = (transformed(x[name].to_frame(), how)[name] for x in (was, now))
        later = after[after.index > was[name].last_valid_index()].dropna()
        if len(later):
            values = [f"{period} {readable(value, 2)}" for period, value in later.items()]
            unit = (
                unit_of(new.plan, name)
                if after.index.freqstr[0] == new.plan.frequency
                else how[name]
            )
            added.append(f"{label_of(new.plan, name)}: {some(values)} ({unit})")
        first, second = was[name].dropna().align(now[name].dropna(), "inner")
        if len(periods := first.index[first != second]):
            earlier, later = (readable(values[periods[-1]], 2) for values in (before, after))
            when = f"{periods[-1]},"
            if len(periods) > 1:
                when = f"{len(periods)} periods, {periods[0]} to {periods[-1]}; the last"
            revised.append(f"{name} revised in {when} from {earlier} to {later}")
    return added, revised


def _seen(run: Run) -> dict[str, pd.Series]:
    """Each series as published, as far as any current fit knew it; by month if one saw it so."""
    found: dict[str, pd.Series] = {}
    for fit in run.plan.current_fits:
        for table in run.tasks.of(fit).as_published():
            for name, values in table.items():
                if values.count() > (found[name].count() if name in found else 0):
                    found[name] = values
    return found


def _describe_variable(new: Run, rows: pd.DataFrame, preferred: list[str]) -> Iterator[str]:
    """With the causes of the first `preferred` model that both runs have."""
    variable, targets = rows["variable"].iloc[0], rows["target"].unique().tolist()
    is_period = [not target.isdigit() and " " not in target for target in targets]
    periods = [target for target, wanted in zip(targets, is_period, strict=True) if wanted]
    years = [target for target in targets if target.isdigit()]
    shown = periods[:MOST_PERIODS] + years[:2] if periods else years[:MOST_PERIODS]
    rows = rows[rows["target"].isin(shown)]
    whole = rows.drop_duplicates(["model", "target"]).set_index(["model", "target"])
    models = rows["model"].unique().tolist()
    model = next(label for label in [*preferred, *models] if label in models)
    spread = max((whole["new"] - whole["old"]).abs().max(), 1e-3 * whole["new"].abs().max())
    decimals = int(np.clip(1 - np.floor(np.log10(spread or 1)), 2 if spread < 100 else 0, 12))

    def line(values: pd.Series, sign: str = "+") -> list[str]:
        rounded = values.reindex(shown).fillna(0 if sign else np.nan).round(decimals) + 0.0
        return ["" if np.isnan(x) else f"{x:{sign if x else ''}.{decimals}f} " for x in rounded]

    def change(label: str) -> list[str]:
        own = whole.loc[label].reindex(shown)
        marks = own["within_noise"].map({True: NOISE_MARK, False: " "}).fillna("")
        cells = zip(line(own["new"] - own["old"]), marks, strict=True)
        return [cell[:-1] + mark if mark else "" for cell, mark in cells]

    table = {f"{model}, before": line(whole.loc[model, "old"], "")}
    table |= {f"  {name}": line(part) for name, part in _parts(rows[rows["model"] == model])}
    table |= {f"{model}, now": line(whole.loc[model, "new"], "")}
    table[f"{model}, change"] = change(model)
    table |= {f"{label}, change": change(label) for label in models[:MOST_SHOWN] if label != model}
    note = "; years are averages, or their growth" if periods and years else ""
    yield f"\n{label_of(new.plan, variable)}: mean forecasts ({unit_of(new.plan, variable)}{note})"
    columns = [f"{target} " for target in shown]
    yield from map(str.rstrip, pd.DataFrame(table, columns).T.to_string().splitlines())


def _parts(rows: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each cause; and of the news, that of the series that matter most."""
    for cause in CAUSES:
        own = rows[rows["cause"] == cause]
        if cause == NEWS:
            sizes = own["change"].abs().groupby(own["series"]).sum().drop("", errors="ignore")
            for series in (named := sizes.nlargest(MOST_SERIES).index):
                yield (
                    f"news of {series}",
                    own[own["series"] == series].set_index("target")["change"],
                )
            own, cause = own[~own["series"].isin(named)], "other news" if len(named) else NEWS
        if own["change"].any():
            yield cause, own.groupby("target")["change"].sum()
