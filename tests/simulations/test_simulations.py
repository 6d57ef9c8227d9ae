import numpy as np
import pandas as pd
import pytest
from support import rollcast, write_study

from rollcast.simulations import friedman, jobs, rules
from rollcast.simulations.cases import CASES


def test_friedmans_function_is_the_published_one(rng):
    data = friedman.friedman_data(10, rng)

    def truth(x):
        a, b, c, d, e = x.T[:5]
        return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e

    assert data.test_mean == pytest.approx(truth(data.test_x))
    assert np.std(data.y - truth(data.x)) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("experiment", jobs.SLOPES)
def test_simulated_series_follow_their_own_lags(experiment, rng):
    slopes = jobs.SLOPES[experiment]
    values = jobs.simulated_series(experiment, 200, rng).to_numpy()
    rows = np.lib.stride_tricks.sliding_window_view(values, len(slopes) + 1, axis=0)
    rows = rows.reshape(-1, len(slopes) + 1)
    found = np.linalg.lstsq(rows[:, -2::-1], rows[:, -1])[0]
    assert found == pytest.approx(slopes, abs=0.02)


def test_cases_find_what_matters_and_are_summarised(tmp_path, monkeypatch):
    monkeypatch.setattr(friedman, "WARMUP", 500)
    monkeypatch.setattr(friedman, "THIN", 3)
    names = ["friedman-100-bart-0", "friedman-100-dart-0", "a-10-minnesota-0"]
    files = [tmp_path / f"{name}.parquet" for name in names]
    for name, path in zip(names, files, strict=True):
        rules.run_case(name, path)
    rules.summarise(files, tmp_path)

    errors = pd.read_csv(tmp_path / "friedman.csv").iloc[0]
    assert errors["dart"] < errors["bart"] < 4.9  # the function's own sd
    assert errors["ratio"] == pytest.approx(errors["dart"] / errors["bart"])
    found = pd.read_csv(tmp_path / "inclusion.csv").iloc[0]
    assert found["first_lag_rank"] == 1 and found["first_lag_pip"] > 0.99
    assert found["irrelevant_pip"] < 0.9
    assert {path.stem for path in tmp_path.glob("*.png")} == {"friedman", "experiment-a"}


def test_the_workflow_has_a_job_for_every_case(tmp_path):
    arguments = ["simulations", "--dry-run", "--quiet", "host"]
    printed = rollcast("run", write_study(tmp_path), "--", *arguments, cwd=tmp_path)
    assert all(f"/{name}.parquet" in printed for name in CASES)
