"""Made-up tables in the shapes that publishers use. Each `#` stands for the next number."""

import gzip
import re
import zipfile
from itertools import count, product

import pandas as pd
import pytest

from rollcast.data.options import Reading
from rollcast.data.panel import read_panel
from rollcast.errors import InputError

MONTHS = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
QUARTERS = ["1994-Q3", "1994-Q4", "1995-Q1", "1995-Q2"]


def rows(template, *fillings):
    """A line for each filling, and for each of the next list's."""
    return "".join(template.format(*cells) + "\n" for cells in product(*fillings))


def read(tmp_path, text, **reading):
    numbers = count(1)
    text = re.sub("#", lambda _: f"{next(numbers)}.5", text)
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    return read_panel(tmp_path / "data.csv", Reading(**reading))


def summary(panel):
    """The span, and each series' last value."""
    values = panel.values
    assert not panel.unreadable
    return f"{values.index[0]} {values.index[-1]}", values.ffill().iloc[-1].to_dict()


SHAPES = {
    "years by months, with annual figures": (
        f"Prices\nSeries Id:,XYZ0001\nBase Period:,1990=100\n\nYear,{MONTHS},Annual,HALF1\n"
        f"1994{',#' * 14}\n1995,#,#(P)\n",
        ("1994-01 1995-02", {"XYZ0001": 16.5}),
    ),
    "months by years": (
        ",1994,1995,1996\n" + rows("{},#,#,#", MONTHS.split(",")) + "Average,#,#,#\n",
        ("1994-01 1996-12", {"value": 36.5}),
    ),
    "years by quarters, for two series": (
        ",Sales,,,,Stocks,,,\nYear,I,II,III,IV,I,II,III,IV\n" + rows("{}" + ",#" * 8, [1994, 1995]),
        ("1994Q1 1995Q4", {"Sales": 12.5, "Stocks": 16.5}),
    ),
    "codes, labels and attributes": (
        "FLOW,LAST UPDATE,unit,geo,Country,TIME_PERIOD,Time,OBS_VALUE,OBS_FLAG,UNIT_MULT\n"
        + rows("F,02/05/24 23:00:00,{0},{1},Land of {1},{2},,#,p,6", ["EUR", "PC"], "AB", QUARTERS),
        ("1994Q3 1995Q2", {"EUR / A": 4.5, "EUR / B": 8.5, "PC / A": 12.5, "PC / B": 16.5}),
    ),
    "a stamp for each series": (
        "updated,item,period,x\n"
        + rows("2024-05-01,carts,{},#", QUARTERS)
        + rows("2024-05-02,boats,{},#", QUARTERS),
        ("1994Q3 1995Q2", {"carts": 4.5, "boats": 8.5}),
    ),
    "countries by number": (
        "ifs,year,output,prices\n" + rows("{},{},#,#", [111, 134], [1994, 1995, 1996]),
        (
            "1994 1996",
            {"111 / output": 5.5, "111 / prices": 6.5, "134 / output": 11.5, "134 / prices": 12.5},
        ),
    ),
    "a country written once": (
        "country,year,x\nAland,1994,#\n,1995,#\n,1996,#\nBland,1994,#\n,1995,#\n,1996,#\n",
        ("1994 1996", {"Aland": 3.5, "Bland": 6.5}),
    ),
    "years with a code": (
        "Country Name,Country Code,Series Name,1994 [YR1994],1995 [YR1995],1996 [YR1996]\n"
        "Aland,ALA,Carts,#,#,..\nBland,BLA,Carts,#,#,#\n,,\nLast Updated: 01/02/2024\n",
        ("1994 1996", {"Aland": 2.5, "Bland": 5.5}),
    ),
    "a value and a flag for each period": (
        "TIME,1994,,1995,,1996,\nGEO (Labels),,,,,,\nAland,#,,#,b,#,p\nBland,:,,#,,#,\n"
        "\nSpecial value\n:,not available\n",
        ("1994 1996", {"Aland": 3.5, "Bland": 5.5}),
    ),
    "a label under two headings": (
        "Line,,1994,,1995,\n,,Q3,Q4,Q1,Q2\n1,Exports,#,#,#,#\n2,  Goods,#,#,#,#\n"
        ",Addenda:\n3,  Goods,#,#,#,#\n",
        ("1994Q3 1995Q2", {"Exports": 4.5, "Goods (2)": 8.5, "Goods (3)": 12.5}),
    ),
    "headings in two rows": (
        ",Real,,Nominal,\nDate,Wage,Price,Wage,Price\n" + rows("{},#,#,#,#", QUARTERS),
        (
            "1994Q3 1995Q2",
            {"Real / Wage": 13.5, "Real / Price": 14.5}
            | {"Nominal / Wage": 15.5, "Nominal / Price": 16.5},
        ),
    ),
    "stepped headings": (
        ",Total,,\n,,Food,\n,,,Grain\n" + rows("{},#,#,#", QUARTERS),
        ("1994Q3 1995Q2", {"Total": 10.5, "Food": 11.5, "Grain": 12.5}),
    ),
    "descriptions between the name and the values": (
        "Libellé;Brouettes;Codes\nidBank;001234567;\nDernière mise à jour;30/01/2024 07:30;\n"
        "Période;;\n" + rows("{};#;A", ["1995-T2", "1995-T1", "1994-T4"]),
        ("1994Q4 1995Q2", {"Brouettes": 1.5}),
    ),
    "German descriptions": (
        ";AB12.X9;AB12.X9_FLAGS\n;Karren;\nEinheit;% p.a.;\nDimension;Eins;\n"
        "Stand vom;03.01.2024;\n1994-11;1,5;\n1994-12;.;Kein Wert\n1995-01;2,5;\n;Erfunden;\n",
        ("1994-11 1995-01", {"AB12.X9": 2.5}),
    ),
    "a year above its months": (
        "Period,x\n1994\nNov,#\nDec,#\n1995\nJan,#\nFeb,#\n",
        ("1994-11 1995-02", {"x": 4.5}),
    ),
    "spans of months": (
        ",x\n1994/ 7- 9.,#\n10-12.,#\n1995/ 1- 3.,#\n4- 6.,#\n7- 9.,#\n",
        ("1994Q3 1995Q3", {"x": 5.5}),
    ),
    "a date beside its fraction of a year": (
        ",Stock,,\nDate,P,Fraction,Rate\n1994.09,#,1994.71,#\n1994.1,#,1994.79,#\n"
        "1994.11,#,1994.88,#\n1994.12,#,1994.96,#\n",
        ("1994-09 1994-12", {"P": 7.5, "Fraction": 1994.96, "Rate": 8.5}),
    ),
    "year and quarter beside the date": (
        "date,year,quarter,x\n1994-10-01,1994,4,#\n1995-01-01,1995,1,#\n1995-04-01,1995,2,#\n",
        ("1994Q4 1995Q2", {"x": 3.5}),
    ),
    "money is no month": (
        "year,M1,M2,M3,M4\n" + rows("{},#,#,#,#", [1994, 1995]),
        ("1994 1995", {"M1": 5.5, "M2": 6.5, "M3": 7.5, "M4": 8.5}),
    ),
    "values like years": (
        "starts,t\n" + "".join(f"{1990 + i},{q}\n" for i, q in enumerate(QUARTERS)),
        ("1994Q3 1995Q2", {"starts": 1993}),
    ),
    "series with the names of other things": (
        "t,m,recession_flag,USD\n1994,500,0,#\n1995,600,1,#\n",
        ("1994 1995", {"m": 600, "recession_flag": 1, "USD": 2.5}),
    ),
    "names at the end": (
        "1994,1995,1996,Country\n#,#,#,Aland\n#,#,#,Bland\n",
        ("1994 1996", {"Aland": 3.5, "Bland": 6.5}),
    ),
    "Swiss thousands": ("t;x\n1994;1'982.744\n1995;1'978.022\n", ("1994 1995", {"x": 1978.022})),
    "a year beside a month with no value": (
        "year,month,x\n1994,Nov,#\n,Dec,#\n1995,Jan,\n,Feb,#\n",
        ("1994-11 1995-02", {"x": 3.5}),
    ),
    "maturities": (
        "date,1,5,10\n" + rows("{},#,#,#", QUARTERS),
        ("1994Q3 1995Q2", {"1": 10.5, "5": 11.5, "10": 12.5}),
    ),
    "a second header": (
        "sasdate,A,Bx\ntransform,5,2\nsasdate,a,spliced\n" + rows("{},#,#", QUARTERS),
        ("1994Q3 1995Q2", {"A": 7.5, "Bx": 8.5}),
    ),
    "lines in quotes": (
        '"DATE,""x"""\n' + rows('"{},""#"""', QUARTERS),
        ("1994Q3 1995Q2", {"x": 4.5}),
    ),
    "spaces": ("DATE     x\n" + rows("{}   #", QUARTERS), ("1994Q3 1995Q2", {"x": 4.5})),
    "an average that looks like a month": (
        f"Year,{MONTHS},Avg\n" + rows("{}" + ",#" * 13, [1994, 1995]),
        ("1994-01 1995-12", {"value": 25.5}),
    ),
    "years by Roman months": (
        "Rok,I,II,III,IV,V,VI,VII,VIII,IX,X,XI,XII\n" + rows("{}" + ",#" * 12, [1994, 1995]),
        ("1994-01 1995-12", {"value": 24.5}),
    ),
    "years by padded numbers": (
        "Year,01,02,03,04,05,06,07,08,09,10,11,12\n" + rows("{}" + ",#" * 12, [1994, 1995]),
        ("1994-01 1995-12", {"value": 24.5}),
    ),
    "money is no month in a long table either": (
        "year,variable,value\n" + rows("{},M{},#", [1994, 1995, 1996], "123"),
        ("1994 1996", {"M1": 7.5, "M2": 8.5, "M3": 9.5}),
    ),
    "quarterly series with the names of months": (
        "t,MAR,SEP\n" + rows("{},#,#", QUARTERS),
        ("1994Q3 1995Q2", {"MAR": 7.5, "SEP": 8.5}),
    ),
    "investment and exports": (
        "year,I,X\n1994,#,#\n1995,#,#\n",
        ("1994 1995", {"I": 3.5, "X": 4.5}),
    ),
    "flags and full-width digits": (
        "t,a,b,c\n1994,1.5*,: m,\uff11\n1995,2.5 (r),3.5 ep,\uff12\uff0e\uff15\n",
        ("1994 1995", {"a": 2.5, "b": 3.5, "c": 2.5}),
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(shape, tmp_path):
    text, expected = SHAPES[shape]
    assert summary(read(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("labels", "span"),
    [
        ("1994:03|1994:04|1995:01", "1994Q3 1995Q1"),
        ("1994:03|1994:04|1994:05", "1994-03 1994-05"),
        ("1994.3|1994.4|1995.1", "1994Q3 1995Q1"),
        ("1994.75|1995|1995.25", "1994Q4 1995Q2"),
        ("19943|19944|19951", "1994Q3 1995Q1"),
        ("1999/00|2000/01|2001/02", "1999 2001"),
        ("4º trimestre 1994|1º trimestre 1995|2º trimestre 1995", "1994Q4 1995Q2"),
        ("4. Quartal 1994|1. Quartal 1995|2. Quartal 1995", "1994Q4 1995Q2"),
        ("Oct-Dec 1994|Jan-Mar 1995|Apr-Jun 1995 (p)", "1994Q4 1995Q2"),
        ("out-nov-dez 1994|jan-fev-mar 1995|abr-mai-jun 1995", "1994Q4 1995Q2"),
        ("dezembro de 1994|janeiro de 1995|fevereiro de 1995", "1994-12 1995-02"),
        ("Feb 95|Mrz 95|Apr 95", "1995-02 1995-04"),
        ("rujan 1994|listopad 1994|studeni 1994", "1994-09 1994-11"),
        ("październik 1994|listopad 1994|grudzień 1994", "1994-10 1994-12"),
        ("1994年12月|1995年1月|1995年2月", "1994-12 1995-02"),
        ("XI 1994|XII 1994|I 1995", "1994-11 1995-01"),
        ("1994 III|1994 IV|1995 I", "1994Q3 1995Q1"),
        ('"1994,3"|"1994,4"|"1995,1"', "1994Q3 1995Q1"),
        ("1994年第4季度|1995年第1季度|1995年第2季度", "1994Q4 1995Q2"),
        ("1994 Q3|1994 (r) Q4|1995 Q1 [note 3]", "1994Q3 1995Q1"),
        ("1994|1995 1/|1996\u00b9", "1994 1996"),
        ("34608|34700|34790", "1994Q4 1995Q2"),
    ],
)
def test_the_column_settles_a_spelling(labels, span, tmp_path):
    assert summary(read(tmp_path, "date,x\n" + rows("{},#", labels.split("|"))))[0] == span


@pytest.mark.parametrize(
    ("text", "message", "reading", "expected"),
    [
        (
            "t,x\n" + rows("1994:0{},#", "1234"),
            "both as months and as quarters. Set data.period_format",
            {"period_format": "%Y:%q"},
            ("1994Q1 1994Q4", {"x": 4.5}),
        ),
        (
            "year,zone,x\n" + rows("{},{},#", [1994, 1995], "1234"),
            r"zone could number the parts of a year or the series.*\[column A, column B\]",
            {"names_in": "zone"},
            ("1994 1995", {"1": 5.5, "2": 6.5, "3": 7.5, "4": 8.5}),
        ),
        (
            "year,zone,x\n" + rows("{},{},#", [1994, 1995], "1234"),
            "data.periods_in",
            {"periods_in": ["year", "zone"]},
            ("1994Q1 1995Q4", {"x": 8.5}),
        ),
        (
            ",1994,1995,1996\n" + rows("{},#,#,#", [2001, 2002, 2003]),
            r"both column A and row 1 \(1994, 1995 and 1 more\) look like periods",
            {"periods_in": "row 1"},
            ("1994 1996", {"2001": 3.5, "2002": 6.5, "2003": 9.5}),
        ),
        (
            "date,a,date,b\n1994Q1,#,1995Q1,#\n1994Q2,#,1995Q2,#\n1994Q3,#,1995Q3,#\n1994Q4,#\n",
            "column A and column C hold different periods",
            {"periods_in": "column C", "values_in": "b"},
            ("1995Q1 1995Q3", {"b": 6.5}),
        ),
        (
            "t,x\n1994,#\n" + rows("1994 Q{},#", "1234"),
            "mixes annual and quarterly periods. Set data.frequency",
            {"frequency": "quarterly"},
            ("1994Q1 1994Q4", {"x": 5.5}),
        ),
        (
            "t,x\n1994,980\n1995,1.010\n1996,1.043\n",
            "1.010 could hold a decimal or a thousands mark",
            {"decimal": ","},
            ("1994 1996", {"x": 1043}),
        ),
        (
            "t,x\n" + rows("wave {} of 1994,#", "123"),
            "no periods.*data.period_format",
            {"period_format": "wave %q of %Y"},
            ("1994Q1 1994Q3", {"x": 3.5}),
        ),
        (
            "t,x\n1994,#\n1995,1,234.5\n",
            "row 3 has more cells than there are headings",
            None,
            None,
        ),
        ("year,Jan,Feb,Mar\n" + rows("{},#,#,#", [1994, 1995]), "look like periods", None, None),
        (
            "year,Jul,Aug,Sep,Oct,Nov,Dec,Jan,Feb,Mar,Apr,May,Jun\n"
            + rows("{}" + ",#" * 12, ["1994/95", "1995/96"]),
            "January comes after December of the same year",
            None,
            None,
        ),
        (
            "year,quarter,x\n" + rows("{},Q{},#", [1994, 1995], "2341"),
            "Q1 comes after Q4 of the same year",
            None,
            None,
        ),
        (
            "t,x\n1994Q3,#\n1994Q4,#\n1995Q1 (first half only),#\n",
            r"row 4: 1995Q1 \(first half only\) is not a period",
            {"period_format": "%YQ%q"},
            ("1994Q3 1994Q4", {"x": 2.5}),
        ),
        ("t,x\n" + rows("{}-S{},#", [1994, 1995], "12"), "6 months apart", None, None),
        ("t,x,note\n1994,#,\n1995,#,old\n1995,#,new\n1996,#,\n", "are both 1995", None, None),
        (
            "t,x\nJan 1994,#\nFeb 1994,#\nMar 1994,#\nArpil 1994,#\n",
            "Arpil 1994 is not",
            None,
            None,
        ),
    ],
)
def test_a_doubt_is_named_with_the_key_that_settles_it(text, message, reading, expected, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
    if reading:
        assert summary(read(tmp_path, text, **reading)) == expected


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Taë Tâsô", "utf-8"), ("卉分扶钩", "utf-8"), ("Libellé", "cp1252"), ("国内総生産", "cp932")],
)
def test_names_keep_their_letters(name, encoding, tmp_path):
    text = "t,series,value\n" + rows("{},{},100.5", range(1990, 2010), [name])
    (tmp_path / "data.csv").write_text(text, encoding=encoding)
    assert list(read_panel(tmp_path / "data.csv").values) == [name]


def test_names_and_missing_values_can_be_set(tmp_path):
    text = "Title,Carts,Boats\nSeries ID,A1,B2\n1994,#,#\n1995,#,-999\n"
    assert read(tmp_path, text).find("boats") == "B2"
    wrapped = read(tmp_path, ",Real,Real,Nominal\nDate,Wage,Price,Price\n1994,#,#,#\n1995,#,#,#\n")
    assert [wrapped.look_up(name) for name in ("Wage", "Real")] == ["Real / Wage", None]
    assert not read(tmp_path, SHAPES["a second header"][0]).look_up("spliced")
    panel = read(tmp_path, text, names_in="Title", missing=-999)
    assert summary(panel)[1] == {"Carts": 3.5, "Boats": 2.5}


def test_a_panels_series_answer_to_a_name_beside_a_code(tmp_path):
    text = "id,country,year,a,b\n" + rows("{},{},#,#", ["1,Aland", "2,Bland"], [1994, 1995])
    assert read(tmp_path, text).find("Bland / a") == "2 / a"


def test_values_are_not_where_a_study_says(tmp_path):
    with pytest.raises(InputError, match="values_in: there are no values"):
        read(tmp_path, "t,x,y\n1994,#,\n1995,#,\n", values_in="y")


def test_a_workbook_with_contents_and_retyped_cells(tmp_path):
    months = pd.date_range("1994-01", periods=4, freq="MS")
    contents = {"Series ID": ["A1", "B2", "C3"], "Start": months[[0, 0, 1]], "Count": [4, 4, 3]}
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame(contents).to_excel(book, sheet_name="Index", index=False)
        pd.DataFrame({"x": [1.125, "2,5", 3.5, "1.004,5"]}, months).to_excel(book)
    assert read_panel(tmp_path / "data.xlsx").values["x"].tolist() == [1.125, 2.5, 3.5, 1004.5]


def test_stata_and_packed_files_and_text_that_is_named_xls(tmp_path):
    table = pd.DataFrame({"t": pd.date_range("1994", periods=3, freq="QS"), "x": [1.5, None, 2.5]})
    table.to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"t": "tq"})
    table.to_csv(tmp_path / "a.xls", sep="\t", index=False)
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress((tmp_path / "a.xls").read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("Metadata.csv", "code,meaning\nx,carts\n")
        archive.write(tmp_path / "a.xls", "data.txt")
    for name in ("a.dta", "a.xls", "a.tsv.gz", "a.zip"):
        assert summary(read_panel(tmp_path / name)) == ("1994Q1 1994Q3", {"x": 2.5})


def test_a_packed_file_is_held_to_the_limit(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0" * 51 * 2**20, compresslevel=1))
    with pytest.raises(InputError, match="limit of 50 MB"):
        read_panel(tmp_path / "a.csv.gz")


def test_the_command_says_what_it_found_apart_from_the_data(tmp_path, monkeypatch, capsys):
    from rollcast.cli import main

    read(tmp_path, "t,a,b\n" + rows("{},#,#", QUARTERS))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["rollcast", "data", "data.csv", "--set", "values_in=b"])
    with pytest.raises(SystemExit):
        main()
    data, found = capsys.readouterr()
    assert data.splitlines()[:2] == ["period,series,value", "1994Q3,b,2.5"]
    assert found == (
        "data.csv: 1 quarterly series (b), 1994Q3 to 1995Q2; periods in column A, names in row 1.\n"
    )
