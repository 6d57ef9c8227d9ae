"""A window of mixed frequencies as one monthly grid, and the unknowns in it.

Its columns are the factors, the indicators and then the quarterly series, which sit in each
quarter's third month. Arrays are (column, month), and values are standardised.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rollcast.arrays import Floats, Integers
from rollcast.errors import InputError
from rollcast.models.driver import Arrays
from rollcast.models.gaps import Gap, find_gap
from rollcast.models.mixed import by_month, usable_series
from rollcast.models.scales import centre_and_unit
from rollcast.models.window import Window


class Layout(NamedTuple):
    names: np.ndarray  # (columns,), like the next two. A factor has an empty name
    centre: Floats
    unit: Floats
    factors: int
    monthly: int  # the number of factors and indicators

    @classmethod
    def of(cls, posterior: Arrays) -> Self:
        names, centre, unit, factors, monthly = (posterior[name][0] for name in cls._fields)
        return cls(names, centre, unit, int(factors), int(monthly))

    def quarterly_column(self, name: str) -> int:
        if name not in (quarterly := self.names[self.monthly :].tolist()):
            raise InputError(f"{name} is not among the quarterly series that were modelled.")
        return self.monthly + quarterly.index(name)


class Grid(NamedTuple):
    """Up to the last month with any value, the cells are values + directions @ u.

    A factor has an unknown in u for each month, and a series for each missing value.
    """

    values: Floats  # (columns, months); later cells are zero
    directions: sparse.csc_array  # (cells, unknowns), both in order of time; see `cell_number`
    known_months: int  # up to the last with any value


def cell_number(column: Integers | int, month: Integers, columns: int) -> Integers:
    return month * columns + column


def first_cells(directions: sparse.csc_array) -> Integers:
    """The earliest cell that each unknown moves."""
    return np.minimum.reduceat(directions.indices, directions.indptr[:-1])


def new_layout(window: Window, factors: int) -> Layout:
    indicators, quarterly = usable_series(window, "nowcast")
    factors = min(factors, indicators.shape[1] - 1)
    columns = [*indicators.to_numpy(float).T, *quarterly.to_numpy(float).T]
    scales = [centre_and_unit(values[~np.isnan(values)]) for values in columns]
    centre, unit = np.transpose([(0.0, 1.0)] * factors + scales)
    names = np.array([""] * factors + [*indicators, *quarterly])
    return Layout(names, centre, unit, factors, factors + indicators.shape[1])


def new_grid(window: Window, layout: Layout, horizons: int = 0) -> Grid:
    """The window need not be the layout's own: a series that it lacks is unknown throughout."""
    observed = observed_cells(window, layout, horizons)
    last_known = int(np.flatnonzero(~np.isnan(observed).all(axis=0))[-1])
    columns, known_months = len(observed), max(last_known + 1, 3 * len(window.data))
    values, free, cells, blocks = np.nan_to_num(observed), [], [], []
    monthly_gaps = _monthly_gaps(window)
    for column, name in enumerate(layout.names):
        is_quarterly = column >= layout.monthly
        own_months = np.arange(2, known_months, 3) if is_quarterly else np.arange(known_months)
        is_free = np.isnan(observed[column, own_months])
        gap = (window.gaps if is_quarterly else monthly_gaps).get(name)
        if gap is not None:
            is_free[gap.rows] = False
            guess = (gap.guess - layout.centre[column]) / layout.unit[column]
            values[column, own_months[gap.rows]] = guess
            cells.append(cell_number(column, own_months[gap.rows], columns))
            blocks.append(sparse.coo_array(gap.directions))
        free.append(cell_number(column, own_months[is_free], columns))
    cells.append(np.concatenate(free))
    stacked = sparse.block_diag([*blocks, sparse.eye_array(cells[-1].size)], format="coo")
    places = np.concatenate(cells)[stacked.row], stacked.col
    directions = sparse.csc_array((stacked.data, places), (values.size, stacked.shape[1]))
    return Grid(values, directions[:, np.argsort(first_cells(directions))], known_months)


def observed_cells(window: Window, layout: Layout, horizons: int = 0) -> Floats:
    """NaN where there is no value."""
    monthly, quarterly = layout.names[: layout.monthly], layout.names[layout.monthly :]
    return ((by_month(window, monthly, quarterly, horizons) - layout.centre) / layout.unit).T


def _monthly_gaps(window: Window) -> dict[str, Gap]:
    """Of the indicators that lack a value between their first and their last."""
    gaps, first_month = {}, window.data.index[0].asfreq("M", "start")
    is_out = window.monthly_published.notna().to_numpy()
    starts = np.sum(np.diff(is_out.astype(int), axis=0, prepend=0) == 1, axis=0)
    for name in window.monthly_published.columns[starts > 1]:
        published, modelled = window.monthly_published[name], window.monthly[name]
        published = published.loc[published.first_valid_index() : published.last_valid_index()]
        modelled = modelled.loc[modelled.first_valid_index() : published.index[-1]]
        if 0 < modelled.count() < len(modelled):
            gap = find_gap(modelled, published, window.transforms[name])
            gaps[name] = gap._replace(rows=gap.rows + (modelled.index[0] - first_month).n)
    return gaps
