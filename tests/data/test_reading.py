import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollcast.data.archives import read_latest
from rollcast.data.grid import grid_of
from rollcast.data.joining import join_panels
from rollcast.data.options import Reading
from rollcast.data.panel import read_panel
from rollcast.data.periods import settle_periods, spell
from rollcast.data.vintages import file_date
from rollcast.errors import InputError

CLEAN = pd.DataFrame(
    {"gdp": [1000.5, 1010.25, 999.0, 1021.75, 1030.5], "rate": [-0.5, 0.25, np.nan, 1.5, 2.0]},
    pd.period_range("1999Q3", periods=5, freq="Q"),
)
LONG = CLEAN.rename_axis("period").melt(var_name="series", ignore_index=False)


def dated(spelling):
    return CLEAN.set_axis(CLEAN.index.to_timestamp().strftime(spelling))


TEXTS = {
    "plain": CLEAN.to_csv(),
    "FRED": dated("%Y-%m-%d").to_csv(index_label="observation_date", na_rep="."),
    "European": dated("%d.%m.%Y").to_csv(sep=";", decimal=","),
    "two-digit years": dated("%m/%d/%y").to_csv(),
    "month names": dated("%b %Y").to_csv(sep="\t", na_rep="NA"),
    "newest first": CLEAN[::-1].to_csv(),
    "title and notes": f"Accounts\nSource: us, 2020\n\n{CLEAN.to_csv()},,\nNote: made up\n",
    "long": LONG.to_csv(),
    "periods across": CLEAN.T.to_csv(na_rep=":"),
    "FRED-QD": dated("%m/%d/%Y").to_csv().replace("\n", "\nfactors,1,0\ntransform,5,2\n", 1),
    "spaced": CLEAN.to_csv(sep=";", float_format="{:_.2f}".format).translate({46: ",", 95: "\xa0"}),
    "thousands": CLEAN.to_csv(float_format="{:,.2f}".format),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", TEXTS)
def test_a_saved_file_reads_as_the_clean_one(name, encoding, tmp_path):
    (tmp_path / "data.csv").write_text(TEXTS[name], encoding=encoding, newline="\r\n")
    assert read_panel(tmp_path / "data.csv").values.equals(CLEAN)


def test_workbooks_and_parquet(tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"README": ["about"]}).to_excel(book, sheet_name="README")
        CLEAN.to_timestamp().to_excel(book, sheet_name="Quarterly", startrow=2)
    CLEAN.to_timestamp().to_parquet(tmp_path / "data.parquet")
    for name in ("data.xlsx", "data.parquet"):
        assert read_panel(tmp_path / name).values.equals(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x\n2000Q1,1\n2000Q2,2\n2000Q2,3\n", "row 3 and row 4 are both 2000Q2"),
        ("t,x\n2000Q1,1\n2000Q2,2\n2000Q4,3\n", "2000Q3 is missing"),
        ("t,x\n2000Q1,1\n2000Q5,2\n2000Q3,3\n2000Q4,3\n", "row 3: 2000Q5 is not a period"),
        ("t;x\n2000Q1;1,234\n2000Q2;2,345\n", "data.decimal"),
        ("t,x\n01/02/2000,1\n02/01/2000,2\n03/03/2000,2\n", "Set data.day_first"),
        ("t,x,x\n2000Q1,1,2\n2000Q2,2,3\n", "two series are named x"),
        ("just some words\n", "no periods"),
        ("", "it is empty"),
    ],
)
def test_what_cannot_be_read_is_named(text, message, tmp_path):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_panel(tmp_path / "data.csv")


def test_a_bad_cell_stops_only_those_who_use_its_series(tmp_path):
    (tmp_path / "data.csv").write_text("t,x,y\n2000Q1,1,1\n2000Q2,2,1O\n2000Q3,3,2\n")
    panel = read_panel(tmp_path / "data.csv")
    assert panel.find("X") == "x"
    with pytest.raises(InputError, match="row 3: y in 2000Q2 is '1O'"):
        panel.find("y")


def test_months_are_averaged_to_whole_quarters(tmp_path):
    months = pd.period_range("1999-07", periods=7, freq="M")
    pd.DataFrame({"m": np.arange(7.0)}, months).to_csv(tmp_path / "m.csv")
    CLEAN.to_csv(tmp_path / "q.csv")
    paths = [tmp_path / "q.csv", tmp_path / "m.csv"]
    panels = [read_panel(path, Reading(frequency="quarterly")) for path in paths]
    expected = CLEAN.assign(m=[1, 4, np.nan, np.nan, np.nan])
    assert join_panels(panels).values.equals(expected)
    with pytest.raises(InputError, match=r"is quarterly and .* is monthly. Set data.frequency"):
        join_panels([read_panel(path) for path in paths])


@given(
    st.dates(pd.Timestamp("1940").date(), pd.Timestamp("1999").date()),
    st.sampled_from(["M", "Q"]),
    st.sampled_from(["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d-%b-%y", "%B %Y", "%Y%m%d", "%YM%m"]),
    st.sampled_from(["start", "end"]),
)
def test_any_run_of_periods_survives_any_spelling(first, frequency, spelling, how):
    periods = pd.period_range(first, periods=30, freq=frequency)
    labels = periods.to_timestamp(how=how).strftime(spelling)
    assert settle_periods([spell(label) for label in labels]).equals(periods)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_survives_either_decimal_mark(number):
    for mark in ".,":
        grid = grid_of([[repr(number).replace(".", mark)]], [], delimiter=";")
        assert grid.numbers([0], [0], mark) == number


@given(st.text(st.sampled_from('0123456789Q-/.,;\n"x '), max_size=120))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("t,x\n2000,1\n2001," + text)
    try:
        assert not np.isinf(read_panel(path).values.to_numpy()).any()
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    ("name", "series", "count", "period", "value"),
    [
        ("layouts/ons_ihyq_gdp_growth.csv", 0, 284, "1990Q4", -0.5),
        ("layouts/bcdata.sgs.24363.csv", 0, 180, "2017-07", 96.6825),
        ("layouts/eurostat_irt_lt_mcby_m.tsv", "M,MCBY,BE", 550, "2002-12", 4.46),
        ("layouts/fred_GDPC1.xlsx", 0, 314, "1986Q2", 8788.524),
        ("layouts/fred_USREC_resaved_2digit_years.csv", 0, 921, "1949-01", 1),
    ],
)
def test_publishers_files(real_data, name, series, count, period, value):
    values = read_panel(real_data / name).values
    column = values[series or values.columns[0]]
    assert (column.count(), column[period]) == (count, value)


def test_every_published_file_holds_series(real_data):
    files = [path for path in real_data.rglob("*.*") if path.suffix != ".md"]
    for path in files:
        panel, _ = read_latest(path, Reading(sheet="RGDP" if "median" in path.name else None))
        assert panel.values.count().max() >= 180 and not panel.unreadable, path
        if "fred-qd" in path.parts:
            assert (panel.values.index[0], panel.codes["GDPC1"]) == (pd.Period("1959Q1"), "5")
    assert len(files) > 20


def test_a_quarter_in_brackets_is_no_flag(tmp_path):
    (tmp_path / "x.csv").write_text("when,x\n1998(Q3),1\n1998 (Q4),2\n1999(Q1),3\n")
    assert str(read_panel(tmp_path / "x.csv").values.index[0]) == "1998Q3"


def test_a_vintages_date_may_have_dots():
    assert file_date("gdp_2019.02.15.csv") == "2019-02-15"
