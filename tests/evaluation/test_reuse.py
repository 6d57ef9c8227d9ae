"""After an update only what changed is scored, and the tables are those of a run from nothing."""

import shutil

import pytest
from support import Backtest, made_up_data, table_bytes, write_study

from rollcast.evaluation.run import collect_share, write_tables
from rollcast.store.draws import DamagedDraws

SETTINGS = {
    "data": {"path": "data.csv", "series": {"gdp": "growth", "cpi": "growth"}},
    "origins": {"first": "2011Q1"},
    "pools": {"pool": {"weights": "performance"}},
    "quantities": {"total": {"series": "gdp", "transform": "cumulative"}},
}


def score(folder, table, **changes):
    """The tables' bytes, and the origins whose draws were read."""
    run, origins = Backtest(write_study(folder, table, **SETTINGS | changes)), set()

    def read(fit):
        origins.add(fit.origin)
        return run.read(fit)

    shutil.rmtree(folder / "tables", ignore_errors=True)
    shares = [collect_share(run.site.study, run.plan, read, share, 2) for share in range(2)]
    write_tables(run.site.study, run.plan, shares, folder / "tables")
    return table_bytes(folder / "tables"), origins


def test_a_new_quarter_scores_the_origins_that_it_is_an_outcome_of(tmp_path):
    score(tmp_path / "a", made_up_data()[:-1])
    updated, origins = score(tmp_path / "a", made_up_data())
    assert origins == {"2014Q2", "2014Q3", "2014Q4"}
    assert updated == score(tmp_path / "b", made_up_data())[0]


@pytest.mark.parametrize(
    "changes",
    [{"window": 20}, {"pools": {"pool": {}}}, {"origins": {"first": "2012Q1"}}],
    ids=["revision", "pool", "origins"],
)
def test_other_changes_leave_no_stale_row(changes, tmp_path):
    window, revised = {"window": changes.get("window", "expanding")}, made_up_data()
    score(tmp_path / "a", made_up_data(), **window)
    if "window" in changes:  # later fits keep their keys, but the pool's record does not
        revised.loc["2006Q2", "gdp"] *= 1.05
    assert (
        score(tmp_path / "a", revised, **changes)[0] == score(tmp_path / "b", revised, **changes)[0]
    )


def test_damage_to_the_kept_rows_or_to_a_draw_file_is_noticed(tmp_path):
    whole, everything = score(tmp_path, made_up_data())
    study = tmp_path / "results/s"
    (study / "collected/forecasts.parquet").write_bytes(b"damaged")
    assert score(tmp_path, made_up_data()) == (whole, everything)
    next(study.glob("draws/mean/2011Q2-*")).write_bytes(b"damaged")
    with pytest.raises(DamagedDraws):
        score(tmp_path, made_up_data())
