"""Each phase of a study in one process, at the usual number of origins and at ten times that."""

import json
import resource
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from rollcast.audit.runs import Run
from rollcast.audit.trace import fits_behind, lineage
from rollcast.audit.verify import problems
from rollcast.models.registry import parse_model
from rollcast.planning.keys import Tasks
from rollcast.planning.planner import plan_study
from rollcast.workflow import jobs
from rollcast.workflow.fitting import store_fit
from rollcast.workflow.prepare import freeze
from rollcast.workflow.site import Site

WINDOW = 120


def _write_study(folder, origins):
    periods = pd.period_range("1850-01", periods=WINDOW + origins - 1, freq="M")
    values = np.random.default_rng(0).normal(size=len(periods))
    pd.DataFrame({"x": values}, periods).to_csv(folder / "data.csv")
    study = {
        "name": "study",
        "data": {"path": "data.csv", "series": {"x": "level"}},
        "origins": {"first": str(periods[WINDOW - 1])},
        "window": WINDOW,
        "horizons": 12,
        "models": {"mean": "mean", "walk": "random_walk"},
        "pools": {"pool": {"weights": "performance"}},
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return folder / "study.yaml"


def _seconds_by_phase(folder, origins):
    seconds, path = Counter(), _write_study(folder, origins)

    @contextmanager
    def timed(phase):
        started = time.process_time()
        yield
        seconds[phase] += time.process_time() - started

    with timed("read and plan"):
        planned = plan_study(path, folder)
        freeze(folder, planned)
    plan, tasks = planned.plan, Tasks(planned.plan, planned.vintages)
    site = Site(folder / plan.name, plan.key, folder)
    for fit in plan.fits:
        with timed("fit and predict"):
            forecast = tasks.of(fit).forecast(parse_model(tasks.of(fit).recipe.settings))
        with timed("write"):
            store_fit(site.study, tasks, fit, forecast)
    with timed("score"):
        jobs.write_scores(site, [jobs.score_share(site, 0, 1)])
    with timed("report"):
        jobs.write_page(site)
    run = Run(site.study / plan.run_path)
    with timed("trace"):
        lineage(*fits_behind(run.folder / "scores.csv", 2, {}))
    with timed("verify"):
        assert not list(problems(run))
    return seconds


def growth():
    for origins in (10, 150, 1500):
        with TemporaryDirectory() as folder:
            seconds = _seconds_by_phase(Path(folder), origins)
        if origins > 10:  # the first only loads the code
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
            yield {"origins": origins, **seconds, "peak MB": megabytes}
