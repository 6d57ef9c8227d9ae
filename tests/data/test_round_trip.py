"""A random panel, written in a random shape, spelling and locale, reads back as it was."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from openpyxl import Workbook

from rollcast.data.options import Reading
from rollcast.data.panel import read_panel
from rollcast.errors import InputError

LOCALES = ["en_US", "en_GB", "de_DE", "de_CH", "fr_FR", "es_ES", "pt_BR", "it_IT", "nl_NL", "sv_SE"]
LOCALES += ["pl_PL", "cs_CZ", "hr_HR", "fi_FI", "tr_TR", "ru_RU", "el_GR"]
NAMES = ["Output", "Prices, all items", "Öl", "M2", "S&P 500", "loans_total", "Taux d'épargne"]
DATES = ["y-MM-dd", "dd/MM/y", "M/d/y", "dd.MM.yy", "d MMMM y", "dd-LLL-yy", "yMMdd", "MMM d, y"]
SPELLINGS = {
    "Y": ["y", "'FY'y", *DATES],
    "Q": ["y'Q'Q", "y-'T'Q", "'Q'Q y", "y:0Q", "y.Q", "Q'Q'yy", "y-MM", "LLL y", *DATES],
    "M": ["y-MM", "y'M'MM", "y:MM", "y.MM", "yMM", "M/y", "LLLL y", "y LLL", "LLL-yy", *DATES],
}
PARTS = {"Q": ["'Q'Q", "Q'T'"], "M": ["LLLL", "LLL", "'M'MM"]}


class Writer:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.locale, self.frequency = self.pick(LOCALES), self.pick("YQMM")
        year, length = self.rng.integers(1950, 1990), self.rng.integers(14, 40)
        start = pd.Period(f"{year}-{self.rng.integers(1, 13):02}", self.frequency)
        periods = pd.period_range(start, periods=length)
        names = self.rng.permutation(NAMES)[: self.rng.integers(1, 5)].tolist()
        self.decimals = self.pick([0, 1, 2, 3])
        levels = self.rng.choice([3, 100, 1990, 40_000, 3e6], len(names))
        values = levels + self.rng.normal(0, 5, (length, len(names))).cumsum(axis=0)
        values[1:-1][self.rng.random((length - 2, len(names))) < 0.05] = np.nan
        self.panel = pd.DataFrame(values.round(self.decimals) + 0.0, periods, names)
        self.is_workbook, self.missing = (
            self.pick([False] * 7 + [True]),
            self.pick(["", "..", "NA"]),
        )
        self.pattern = self.pick(["0", "#,##0"]) + ("." + "0" * self.decimals).rstrip(".")
        self.spelling, self.end = self.pick(SPELLINGS[self.frequency]), self.pick(["start", "end"])
        self.part = self.pick(PARTS.get(self.frequency, [""]))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def spell(self, period, pattern):
        day = period.to_timestamp(how=self.end).date()
        return format_date(day, pattern, locale=self.locale)

    def numbers(self, values):
        def write(value):
            return value if self.is_workbook else format_decimal(value, self.pattern, self.locale)

        return [self.missing if np.isnan(value) else write(value) for value in values]

    def periods(self):
        """Headings and cells: one for a period, or its year and its part."""
        if not self.part or self.pick([True, False]):
            return [self.pick(["date", "", "t"])], [
                [self.spell(period, self.spelling)] for period in self.panel.index
            ]
        return ["year", "part"], [[str(p.year), self.spell(p, self.part)] for p in self.panel.index]

    def wide(self):
        heads, periods = self.periods()
        rows = [[*p, *self.numbers(v)] for p, v in zip(periods, self.panel.values, strict=True)]
        units = [[""] * len(heads) + ["2015=100"] * self.panel.shape[1]] * self.pick([0, 1])
        if len(heads) == 2 and self.pick([True, False]):  # each year is written once
            for row, above in zip(rows[:0:-1], periods[-2::-1], strict=True):
                row[0] = "" if row[0] == above[0] else row[0]
            return [[*heads, *self.panel], *units, *rows]
        return [[*heads, *self.panel], *units, *rows[:: self.pick([1, -1])]]

    def across(self):
        return [list(column) for column in zip(*self.wide(), strict=True)]

    def long(self):
        heads, periods = self.periods()
        rows = [
            ["17/03/2024 09:00", name, "EUR", *period, value, self.pick(["", "", "p"])]
            for name in self.panel
            for period, value in zip(periods, self.numbers(self.panel[name]), strict=True)
        ]
        rows = self.pick([rows, [rows[i] for i in self.rng.permutation(len(rows))]])
        return [["updated", "indicator", "unit", *heads, "OBS_VALUE", "remark"], *rows]

    def years_by_parts(self):
        if not self.part:
            return self.wide()
        first, last = (self.panel.index[i].asfreq("Y") for i in (0, -1))
        whole = self.panel.reindex(
            pd.period_range(first.asfreq(self.frequency, "start"), last.asfreq(self.frequency))
        )
        parts = [self.spell(p, self.part) for p in whole.index[whole.index.year == first.year]]
        return [["series", "year", *parts]] + [
            [name, str(year), *self.numbers(values)]
            for name in whole
            for year, values in whole[name].groupby(whole.index.year)
        ]

    def write(self, folder):
        rows = self.pick([self.wide, self.across, self.long, self.years_by_parts])()
        rows = self.pick([[], [["Table 7. Carts, 1950 to 2020"], []]]) + rows
        rows += self.pick([[], [[], ["Source: made up; revised in May 2024"]]])
        if self.is_workbook:
            book = Workbook()
            for row in rows:
                book.active.append(row)
            book.save(folder / "data.xlsx")
            return folder / "data.xlsx"
        encoding = self.pick(["utf-8", "utf-8-sig", "utf-16"])
        with (folder / "data.csv").open("w", encoding=encoding, newline="") as file:
            # A file of 40.003 and the like alone is taken at its word, unless it has semicolons.
            has_dots = self.pattern == "#,##0" and "." in format_decimal(1000, locale=self.locale)
            delimiter = ";" if has_dots else self.pick(",;\t")
            quoting = self.pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
        return folder / "data.csv"


def round_trip(seed, folder):
    writer = Writer(seed)
    path = writer.write(folder)
    try:
        values = read_panel(path).values
    except InputError as error:
        # The one true ambiguity here: every number with a mark reads under both decimal marks.
        doubtful = re.search(r"(\S+) could hold a decimal or a thousands mark", str(error))
        assert doubtful and writer.decimals in (0, 3), error
        assert re.fullmatch(r"[-\u2212]?\d{1,3}[.,]\d{3}", doubtful[1])
        mark = format_decimal(0.5, locale=writer.locale)[1]
        values = read_panel(path, Reading(decimal=mark)).values
    assert sorted(values) == sorted(writer.panel)
    pd.testing.assert_frame_equal(values[list(writer.panel)], writer.panel, check_exact=True)


@pytest.mark.parametrize("seed", [*range(300), 2127, 3102, 3854])
def test_a_panel_reads_back_or_is_truly_ambiguous(seed, tmp_path):
    round_trip(seed, tmp_path)
