"""Vintages as publishers hand them out."""

import shutil

import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data, write_study

from rollcast.data.options import Reading
from rollcast.errors import InputError
from rollcast.inputs import cache
from rollcast.models.naive import Mean
from rollcast.planning.planner import plan_study

DATA = made_up_data().assign(old=1 + np.arange(60.0) % 7, holed=2 + np.arange(60.0) % 5)


def write_vintage(path, table, code=5):
    path.parent.mkdir(parents=True, exist_ok=True)
    header, body = table.to_csv().split("\n", 1)
    path.write_text(f"{header}\ntransform{f',{code}' * table.shape[1]}\n{body}")


@pytest.fixture
def folder(tmp_path):
    """Series come, go, are renamed and lose a value."""
    later = DATA.drop(columns="old").rename(columns={"cpi": "cpix"}).assign(new=DATA["old"])
    later.loc["2005Q1", "holed"] = np.nan
    write_vintage(tmp_path / "files/FRED-QD_2014m2.csv", DATA[:"2013Q4"])
    write_vintage(tmp_path / "files/2014/2014-rev-05-qd.csv", later[:"2014Q1"])
    write_vintage(tmp_path / "files/2014/2014-08-QD.csv", later[:"2014Q2"].drop(columns="other"))
    write_vintage(tmp_path / "files/current.csv", later)
    (tmp_path / "files/Appendix 2014-01.pdf").write_bytes(b"%PDF")
    (tmp_path / "files/README.txt").write_text("About these files")
    return tmp_path


def plan(folder, vintages="files", series="complete", **changes):
    settings = {"origins": {"first": "2013Q4"}, "targets": "gdp"} | changes
    study = write_study(folder, data={"vintages": vintages, "series": series}, **settings)
    return plan_study(study, folder).plan


def test_complete_keeps_what_lasts_and_names_all_else(folder):
    found = plan(folder)
    assert list(found.transforms) == ["gdp", "cpi"]
    assert {fit.vintage for fit in found.fits} == {"2014-02", "2014-05", "2014-08"}
    notes = " ".join(found.notes)
    for said in (": other, old.", "vintage: holed.", "lacks: new.", "files/current.csv"):
        assert said in notes
    assert len(found.sources) == 3


def test_archives_read_as_their_folder(folder):
    fits = plan(folder).fits
    shutil.make_archive(folder / "all", "zip", folder / "files")
    shutil.make_archive(folder / "late", "zip", folder / "files/2014")
    shutil.rmtree(folder / "files/2014")
    assert plan(folder, "all.zip").fits == plan(folder, ["files", "late.zip"]).fits == fits
    shutil.move(folder / "late.zip", folder / "files")
    assert plan(folder).fits == fits
    assert "files/late.zip" in [source["name"] for source in plan(folder).sources]


def test_two_files_of_one_date(folder):
    fits = plan(folder).fits
    write_vintage(folder / "files/2014-05-qd.csv", 2 * DATA[:"2014Q1"])
    assert plan(folder).fits == fits and "as the correction of" in " ".join(plan(folder).notes)
    write_vintage(folder / "files/2014-02.csv", 2 * DATA[:"2013Q4"])
    with pytest.raises(InputError, match="are one vintage"):
        plan(folder)


def test_a_previous_file_is_no_revision(folder):
    write_vintage(folder / "files/2014-02-previous.csv", 2 * DATA[:"2013Q4"])
    with pytest.raises(InputError, match="are one vintage"):
        plan(folder)


def test_an_error_names_every_series_at_fault(folder, monkeypatch):
    monkeypatch.setattr(Mean, "takes_gaps", False)
    with pytest.raises(InputError, match=r"other is not in 1 vintage.*old is not in 2.*gpd\."):
        plan(folder, series=dict.fromkeys(["gdp", "other", "old", "gpd"], "growth"))
    with pytest.raises(InputError, match=r"complete leaves out .*: old\. .*: holed"):
        plan(folder, targets=["old", "holed"])
    gappy = DATA[:"2013Q4"].copy()
    gappy.loc["2003Q1", "cpi"] = np.nan
    write_vintage(folder / "files/FRED-QD_2014m2.csv", gappy)
    with pytest.raises(InputError, match=r"cpi has a gap in 2003Q1.*05-qd.csv: holed has a gap"):
        plan(folder, series=dict.fromkeys(["cpi", "holed"], "growth"), targets=[])
    write_vintage(folder / "files/FRED-QD_2014m2.csv", gappy, code=0)
    with pytest.raises(InputError, match=r"gdp, cpi, holed: files/FRED-QD_2014m2.csv: 0 is not"):
        plan(folder)


def test_a_vintage_that_only_gives_outcomes_needs_only_the_targets(folder):
    assert "other" in plan(folder, origins={"first": "2013Q4", "last": "2014Q1"}).transforms


def write_matrix(path, name, series, days, heading="{name}_{day}"):
    """Each vintage reaches the period before its own, and has a level and growth of its own."""
    columns = {
        heading.format(name=name, day=day): series[: pd.Period(day, series.index.freq) - 1] ** n
        for n, day in enumerate(days, start=1)
    }
    pd.DataFrame(columns).to_csv(path)


def test_sources_with_different_dates_join_as_of_a_day(tmp_path):
    jobs = made_up_data(180)["cpi"].set_axis(pd.period_range("2000-01", periods=180, freq="M"))
    write_matrix(tmp_path / "a.csv", "GDP", DATA["gdp"], ["20140130", "20140430", "20140529"])
    days = ["20140110", "20140207", "20140404", "20140502", "20140606"]
    write_matrix(tmp_path / "b.csv", "JOBS", jobs, days)
    data = {"vintages": ["a.csv", "b.csv"], "frequency": "quarterly", "release": 2}
    data["series"] = {"GDP": "growth", "JOBS": {"transform": "growth", "aggregate": "last"}}
    run = Backtest(write_study(tmp_path, data=data, origins={"first": "2013Q4"}, targets="GDP"))
    assert {fit.vintage for fit in run.plan.fits} == {"2014-01-30", "2014-04-30"}
    assert run.vintages["2014-04-30"].loc["2014Q1"].tolist() == pytest.approx(
        [DATA["gdp"]["2014Q1"] ** 2, jobs["2014-03"] ** 3]
    )
    # GDP's second release is that of 29 May, not its first again on the day of the jobs report.
    growth = 100 * np.log(DATA["gdp"]).diff()["2014Q1"]
    assert run.tables()["forecasts"]["actual"].dropna().tolist() == pytest.approx([3 * growth] * 2)


def test_an_alfred_archive_with_two_vintages(tmp_path):
    (tmp_path / "files").mkdir()
    name = "files/vintages_starting_2014-01-30.csv"
    write_matrix(tmp_path / name, "gdp", DATA["gdp"], ["20140130", "20140430"])
    shutil.make_archive(tmp_path / "gdp", "zip", tmp_path / "files")
    assert plan(tmp_path, "gdp.zip", {"gdp": "growth"}).origins == ["2013Q4", "2014Q1"]


def test_origins_end_where_one_source_stops(tmp_path):
    days = ["20130730", "20131030", "20140130", "20140430", "20140730", "20141030"]
    write_matrix(tmp_path / "a.csv", "GDP", DATA["gdp"], days)
    write_matrix(tmp_path / "b.csv", "CPI", DATA["cpi"], ["20130715", "20131015", "20140115"])
    found = plan(tmp_path, ["a.csv", "b.csv"], {"GDP": "growth", "CPI": "growth"})
    assert found.origins == ["2013Q4"] and "where the vintages of CPI do" in found.notes[0]


def test_a_matrix_headed_by_days_alone_is_named_after_its_file(tmp_path):
    days = ["2014-02-14", "2014-05-15", "2014-08-14"]
    write_matrix(tmp_path / "gdp.csv", "", DATA["gdp"], days, heading="{day}")
    assert (
        sorted({fit.vintage for fit in plan(tmp_path, "gdp.csv", {"gdp": "growth"}).fits}) == days
    )


def test_files_have_their_own_settings_and_names(tmp_path):
    DATA["gdp"].rename("OBS_VALUE").to_csv(tmp_path / "gdp.csv")
    DATA["cpi"].rename("OBS_VALUE").to_csv(tmp_path / "cpi.csv", sep="~")
    data = {"path": ["gdp.csv", "cpi.csv"], "reading": {"cpi.csv": {"delimiter": "~"}}}
    data["series"] = {"gdp": "growth", "cpi": "growth"}
    (raw,) = plan_study(write_study(tmp_path, data=data), tmp_path).vintages.values()
    assert raw.equals(DATA[["gdp", "cpi"]])


def test_the_cache_is_used_but_never_stale_or_needed(tmp_path, monkeypatch):
    parse, parsed = cache.parse_panels, []
    monkeypatch.setattr(cache, "parse_panels", lambda *given: parsed.append(1) or parse(*given))
    monkeypatch.setenv("ROLLCAST_CACHE", str(tmp_path))

    def read(content=b"t,x,y\ntransform,5,1\n2001,1,2\n2002,2,?\n2003,3,4\n", **reading):
        """Whether the file was parsed, and what it holds."""
        parsed.clear()
        (panel,) = cache.parse_cached(content, ".csv", Reading(**reading))
        return bool(parsed), (panel.values.to_csv(), panel.codes, panel.unreadable, panel.shape)

    first = read()[1]
    assert read() == (False, first)
    (entry,) = (tmp_path / "panels").iterdir()
    entry.write_bytes(entry.read_bytes().replace(np.float64(3).tobytes(), np.float64(9).tobytes()))
    assert read() == (True, first)
    assert read(missing="?")[1] != first and read(b"t,x\n2001,1\n2002,5\n")[1] != first
    monkeypatch.setattr(cache, "_reader_digest", lambda: "edited")
    assert read() == (True, first)
    monkeypatch.setenv("ROLLCAST_CACHE", str(entry))  # no folder can be made there
    assert read() == read() == (True, first)


@pytest.mark.parametrize(
    ("vintages", "target", "first", "origins", "dropped"),
    [
        ("fred-qd", "GDPC1", "2018Q4", 8, "VXOCLSX"),
        ("vintages/fred-md-vintages.zip", "INDPRO", "1999-07", 319, "DPCERA3M086SBEA"),
    ],
)
def test_the_st_louis_feds_files(real_data, tmp_path, vintages, target, first, origins, dropped):
    found = plan(tmp_path, str(real_data / vintages), targets=target, origins={"first": first})
    assert len(found.origins) == origins and len(found.transforms) > 10
    assert dropped in " ".join(found.notes)
