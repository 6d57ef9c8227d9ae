"""What a fit may depend on. Each run has a fresh results folder, so no cache can pass these."""

import numpy as np
import pytest
from support import Backtest, made_up_data, rollcast, write_study

import rollcast as api
from rollcast.models.registry import MODEL_TYPES

BRIEF = {"chains": 2, "warmup": 20, "draws": 200}
MODELS = {
    "mean": {},
    "random_walk": {},
    "moving_average": {},
    "bvar_conjugate": {},
    "arima": {"max_order": 1},
    "markov_switching": {"order": 1},
    "ar_sv": BRIEF,
    "ucsv": BRIEF,
    "deep_gp": {"layers": 3, "chains": 2, "particles": 8, "max_particles": 16, "steps": 2},
    "bvar_sv": BRIEF,
    "tree_var": BRIEF | {"trees": 10, "linear": True},
    "gp_var": BRIEF,
}
TWO_SERIES = {"path": "data.csv", "series": {"gdp": "growth", "cpi": "yoy"}}


def every_model(folder, table=None, types=MODELS, figures=(), **origins):
    models = {name: {"type": name} | MODELS[name] for name in types}
    origins = {"first": "2012Q4", "last": "2012Q4"} | origins
    return write_study(
        folder, table, data=TWO_SERIES, models=models, origins=origins, figures=figures
    )


def files(study):
    return {path.relative_to(study): path.read_bytes() for path in study.glob("draws/*/*")}


def test_no_model_looks_ahead_or_remembers_another_origin(tmp_path, rng):
    need_months = {"nowcast", "dynamic_factor"}  # see tests/study/test_nowcasting.py
    assert MODELS.keys() == MODEL_TYPES.keys() - {"python", "imported", *need_months}
    corrupt = made_up_data()
    corrupt.loc["2013Q1":] = rng.uniform(1, 1e4, (8, 3))
    alone = files(Backtest(every_model(tmp_path / "a")).site.study)
    in_a_batch = files(Backtest(every_model(tmp_path / "b", corrupt, first="2012Q3")).site.study)
    assert len(alone) == 20 and alone.items() < in_a_batch.items()


def test_every_file_of_a_run_is_the_same_on_one_core_and_on_two(tmp_path):
    for cores in (1, 2):
        study = every_model(tmp_path / str(cores), figures="gdp")
        rollcast("run", study, "--cores", cores, cwd=study.parent)
    one, two = (api.load("s", tmp_path / cores / "results") for cores in "12")
    assert one.manifest == two.manifest and files(one.study) == files(two.study) != {}
    assert (
        two.report.read_text().count("<figure") + 1 == len(list(two.folder.glob("figures/*"))) > 9
    )


def test_a_long_chain_is_the_same_in_the_process_that_compiles_it(tmp_path):
    """Long enough for a difference in rounding to grow."""
    models = {"gp": {"type": "deep_gp", "chains": 2, "max_particles": 40}}
    write_study(tmp_path, models=models, origins={"first": "2014Q4"})
    rollcast("run", "study.yaml", cwd=tmp_path)
    cold = {"ROLLCAST_CACHE": str(tmp_path / "cache"), "OPENBLAS_NUM_THREADS": "2"}
    assert "1 refit" in rollcast("verify", "results", "--refit", 1, cwd=tmp_path, env=cold)


def test_a_refit_is_the_same_with_any_number_of_blas_threads(tmp_path):
    """The matrices must be large enough for BLAS to split them."""
    table = made_up_data(160).join(made_up_data(160, seed=1).add_suffix("2"))
    data = {"path": "data.csv", "series": dict.fromkeys(table, "growth")}
    models = {"var": {"type": "bvar_conjugate", "lags": 12}}
    write_study(tmp_path, table, data=data, models=models, origins={"first": "2039Q3"})
    rollcast("run", "study.yaml", cwd=tmp_path)
    threads = {"OPENBLAS_NUM_THREADS": "2"}
    assert "2 refits" in rollcast("verify", "results", "--refit", 2, cwd=tmp_path, env=threads)


def test_two_series_never_share_shocks(tmp_path):
    data = made_up_data().assign(cpi=lambda table: table["gdp"])
    models = {
        name: {"type": name} | settings | {"draws": 1000} for name, settings in MODELS.items()
    }
    del models["bvar_conjugate"], models["bvar_sv"], models["tree_var"], models["gp_var"]
    series = {"path": "data.csv", "series": {"gdp": "growth", "cpi": "growth"}}
    run = Backtest(
        write_study(tmp_path, data, data=series, models=models, origins={"first": "2014Q4"})
    )
    for fits in run.plan.fits_by_model.values():
        draws = [run.read(fit).forecast.value[..., 0].ravel() for fit in fits.values()]
        assert abs(np.corrcoef(draws)[0, 1]) < 0.11


@pytest.mark.parametrize("kind", ["ar_sv", "deep_gp", "tree_var"])
def test_the_python_api_gives_the_pipelines_draws_with_chains_in_parallel(kind, tmp_path):
    run = Backtest(every_model(tmp_path, types=[kind]))
    logs = np.log(made_up_data()[:"2012Q4"])
    data = 100 * logs[["gdp"]].diff().assign(cpi=logs["cpi"].diff(4))
    targets = None if kind == "tree_var" else ["gdp"]
    fitted = api.fit(data, kind, horizons=2, targets=targets, cores=2, **MODELS[kind])
    assert fitted.draws.equals(run.read(run.plan.fits[0]).as_table().to_pandas())
    assert fitted.to_arviz()["predictions"]["gdp"].dims == ("chain", "draw", "period")
