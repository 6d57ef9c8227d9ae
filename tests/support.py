"""Helpers that several test modules share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.data.transforms import transformed
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.tables import evaluate
from rollcast.models.window import Bounds, Window
from rollcast.planning.planner import plan_study
from rollcast.report.summary import summarise
from rollcast.report.summary.stored import ScoredRun
from rollcast.store.draws import read_draws
from rollcast.workflow.jobs import run_fit, score_share, write_page, write_scores
from rollcast.workflow.prepare import freeze, settle_plan
from rollcast.workflow.site import Site

ROOT = Path(__file__).parent.parent


def made_up_data(periods=60, seed=0):
    """Three positive quarterly series from 2000Q1."""
    steps = np.random.default_rng(seed).normal(0.005, 0.01, (periods, 3))
    index = pd.period_range("2000Q1", periods=periods, freq="Q", name="period")
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), index, ["gdp", "cpi", "other"]).round(3)


def write_study(folder, table=None, **changes):
    """A small study with its data. JSON is YAML."""
    folder.mkdir(parents=True, exist_ok=True)
    (made_up_data() if table is None else table).to_csv(folder / "data.csv")
    study = {
        "name": "s",
        "data": {"path": "data.csv", "series": {"gdp": "growth"}},
        "origins": {"first": "2014Q1"},
        "horizons": 2,
        "models": {"mean": {"type": "mean"}, "walk": {"type": "random_walk"}},
        "figures": [],
    }
    (folder / "study.yaml").write_text(json.dumps(study | changes, indent=1))
    return folder / "study.yaml"


class Backtest:
    """A study's jobs, in this process and in the study's own fresh results folder."""

    def __init__(self, study):
        results = study.parent / "results"
        planned = plan_study(study, results, "once")
        freeze(results, planned)
        self.plan, self.vintages = planned.plan, planned.vintages
        self.site = Site(results / self.plan.name, self.plan.key, study.parent)
        for fit in self.plan.fits:
            if not (self.site.study / fit.path).exists():
                run_fit(self.site, fit)
        self.plan = settle_plan(self.site, skip_failed=False)
        self.site = self.site._replace(run=self.plan.key)

    def read(self, fit):
        return read_draws(self.site.study / fit.path, fit.key)

    def tables(self):
        return evaluate(self.plan, Outcomes(self.plan, self.vintages), self.read)

    def summary(self):
        return summarise(ScoredRun(self.plan, Outcomes(self.plan, self.vintages), self.tables()))

    def report(self):
        """Score it and write its page. Gives the run's folder."""
        write_scores(self.site, [score_share(self.site, 0, 1)])
        write_page(self.site)
        return self.site.study / self.plan.run_path


def command(*arguments):
    return [sys.executable, "-m", "rollcast", *map(str, arguments)]


def rollcast(*arguments, cwd, fails=False, env=None):
    """Run the command line, and give all that it printed."""
    done = subprocess.run(
        command(*arguments), cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True
    )
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    return done.stdout + done.stderr


def table_bytes(run):
    return {path.name: path.read_bytes() for path in run.glob("*.csv")}


def window_of(values, targets=None):
    """A window from a pandas object, or from an array as quarterly series a, b, ..."""
    if isinstance(values, np.ndarray):
        values = values.reshape(len(values), -1)
        periods = pd.period_range("1700Q1", periods=len(values), freq="Q")
        values = pd.DataFrame(values, periods, list("abcdefghij"[: values.shape[1]]))
    frame = pd.DataFrame(values)
    return Window(frame, tuple(targets or frame.columns))


def published_window(levels, transform="level", **bounds):
    """A window on quarterly series x, which starts after the first year of its levels."""
    periods = pd.period_range("1700Q1", periods=len(levels), freq="Q")
    published = pd.DataFrame({"x": levels}, periods, dtype=float)
    return Window(
        transformed(published, {"x": transform})[4:],
        ("x",),
        published=published,
        transforms={"x": transform},
        bounds={"x": Bounds(**bounds)} if bounds else {},
    )


def standard_error(chain, batches=40):
    """Of a correlated chain's mean along the first axis, by batch means."""
    chain = np.asarray(chain, float)
    means = chain[: len(chain) // batches * batches].reshape(batches, -1, *chain.shape[1:]).mean(1)
    return means.std(axis=0, ddof=1) / np.sqrt(batches)


def largest_z(chain, independent):
    """Geweke's (2004) test: a chain that alternates posterior and data draws has the prior's law.

    Compares means, and the mass below the prior's quartiles, for each column.
    """
    chain, independent = np.asarray(chain, float), np.asarray(independent, float)
    low, high = np.quantile(independent, [0.25, 0.75], axis=0)
    ours, theirs = (np.hstack([x, x <= low, x <= high]) for x in (chain, independent))
    error = np.hypot(standard_error(ours), theirs.std(axis=0) / np.sqrt(len(theirs)))
    return np.max(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / np.maximum(error, 1e-12))


# With some forty comparisons a test, and noisy standard errors, chance seldom passes the first.
AGREES, DISAGREES = 4.5, 6.0
