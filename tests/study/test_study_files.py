import json

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, made_up_data, write_study

from rollcast.planning.planner import plan_study
from rollcast.study.file import read_study
from rollcast.study.reference import json_schema, reference_page

GRID = {"type": "mean", "grid": {"draws": list(range(2, 2002))}}
MANY = dict.fromkeys("abc", GRID)
THREE = {"path": "data.csv", "series": dict.fromkeys(["gdp", "cpi", "other"], "level")}
GP = {"gp": {"type": "deep_gp"}}


def edited(period, value):
    data = made_up_data()
    data.loc[period, "gdp"] = value
    return data


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"horizon": 2}, "horizon: unknown key. Did you mean horizons?"),
        ({"models": {"m": {"type": "deepgp"}}}, "Did you mean deep_gp?"),
        ({"models": {"m": {"type": "deep_gp", "layers": 4}}}, "models.m.layers: should be less"),
        ({"models": {"../m": "mean"}}, "use only letters"),
        ({"models": {"m": "mean", "M": "mean"}}, "two are labelled M"),
        ({"models": {"m": {"type": "ar_sv", "grid": {"lag": [1]}}}}, "Did you mean lags?"),
        ({"models": {"m": {"type": "python", "function": "no.py:f"}}}, "no.py is neither"),
        ({"baseline": "wlk"}, "Did you mean walk?"),
        ({"origins": {"first": "2014-13"}}, "origins.first: 2014-13 is not a period"),
        ({"origins": {"first": "2030Q1"}}, "outside the data, 2000Q1 to 2014Q4"),
        ({"models": {"m": {"type": "mean", "window": 0}}}, "models.m.window: should be greater"),
        ({"models": MANY, "data": THREE, "origins": {"first": "2000Q4"}}, "over 1,000,000 fits"),
        ({"models": {f"m{n}": GRID for n in range(11)}}, "there are over 20,000"),
        ({"window": 80}, "window is 80"),
        ({"data": {"path": "none.csv", "series": {"gdp": "growth"}}}, "none.csv: there is no such"),
        ({"data": {"path": "data.csv", "series": {"gpd": "growth"}}}, "has no series gpd"),
        ({"data": {"path": "data.csv", "series": {"gdp": "grow"}}}, "Did you mean growth?"),
        ({"subsamples": {"r": {"recessions": True}}}, "needs data.recessions"),
        ({"keep_fits": "abc"}, "has no run abc"),
        ({"models": GP, "origins": {"first": "2001Q1"}}, "too short: it has 4 periods"),
        ({"models": GP, "table": edited(slice(None), 5)}, "gdp is constant"),
        ({"table": edited("2005Q2", -1)}, "gdp is -1 in 2005Q2, and growth takes its log"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_study_is_refused_before_anything_is_written(changes, message, tmp_path, cli):
    printed = cli("run", write_study(tmp_path, **changes), "--results", tmp_path / "out", code=2)
    assert message in printed and "study.yaml" in printed and printed.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("form", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}], k: {0}}}"])
def test_nested_aliases_are_refused_before_they_are_expanded(form, tmp_path, cli):
    lines = [f"a{n + 1}: &a{n + 1} " + form.format(f"*a{n}") for n in range(30)]
    (tmp_path / "s.yaml").write_text("\n".join(["a0: &a0 {x: 1}", *lines]))
    assert "aliases stand for over" in cli("plan", tmp_path / "s.yaml", code=2)


def test_letter_case_and_date_spellings_change_no_key(tmp_path):
    plain = plan_study(write_study(tmp_path), tmp_path).plan
    typed = "Name: s\nDATA: {Path: data.csv, series: {GDP: Growth}}\norigins: {first: 2014-01-01}\n"
    typed += "Horizons: '2'\nmodels:\n  mean: Mean\n  walk: {Type: RANDOM_WALK}\n"
    (tmp_path / "study.yaml").write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert plan_study(tmp_path / "study.yaml", tmp_path).plan.fits == plain.fits


def test_a_pilot_and_a_grid_share_fits_with_the_full_study(tmp_path):
    grid = {
        "walk": {
            "type": "random_walk",
            "grid": {"drift": [False, True], "window": [20, "expanding"]},
        }
    }
    full = plan_study(write_study(tmp_path, models=grid), tmp_path).plan
    pilot = plan_study(
        write_study(tmp_path, origins={"first": "2014Q1", "every": 2}), tmp_path
    ).plan
    assert len({fit.key for fit in full.fits}) == 16
    assert (
        pilot.fits_by_model["walk"].keys()
        < full.fits_by_model["walk-drift_False-window_expanding"].keys()
    )


def test_complete_takes_the_series_of_the_first_window(real_data, tmp_path):
    data = {
        "path": str(real_data / "fred-qd/2026-02-QD.csv"),
        "series": "complete",
        "start": "1965Q1",
    }
    study = write_study(tmp_path, data=data, targets="GDPC1", models={"v": "bvar_sv"})
    plan = plan_study(study, tmp_path).plan
    assert len(plan.transforms) > 200 and plan.transforms["CPIAUCSL"] == "growth_diff"
    assert plan.origins[-1] == "2025Q4" and "uses all that was out" in plan.notes[-1]


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/studies/*.yaml")), ids=lambda p: p.stem)
def test_shipped_studies_are_valid(path):
    assert read_study(path)[0].name == path.stem
    jsonschema.validate(YAML(typ="safe").load(path), json.loads(json_schema()))


def test_the_generated_docs_are_current():
    assert (ROOT / "docs/reference.md").read_text() == reference_page(), "run make docs"
    assert (ROOT / "docs/study.schema.json").read_text() == json_schema() + "\n"
