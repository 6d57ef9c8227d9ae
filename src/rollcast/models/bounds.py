"""A series' floor and ceiling: a model describes shadow values, and what is published is censored.

Bounds are in published units. Given the earlier published values, each is a limit on the next
modelled value: with a floor of 0 and a rate of 0.5, its `diff` is at least -0.5. For a `level`
this is the usual shadow rate (Black 1995).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.data.transforms import TRANSFORMS
from rollcast.models.base import Forecast
from rollcast.models.window import Bounds, Window

# If no more than this share of a horizon's draws reach a bound, their law is still good.
NEGLIGIBLE_SHARE = 0.005


class Shadow(NamedTuple):
    """The cells where a series sat at a bound, or beyond. Their shadow values are unknown."""

    rows: Integers  # (cells,) of the window's data, like the rest
    guess: Floats  # within the limits, but only a place to start from
    lower: Floats  # -inf at a floor
    upper: Floats  # inf at a ceiling

    def filled(self, values: Floats) -> Floats:
        filled = values.copy()
        filled[self.rows] = self.guess
        return filled


def find_shadows(window: Window) -> dict[str, Shadow]:
    """Of each series that has such cells, in modelled units. No cell is also in a gap."""
    shadows = {name: _find_shadow(window, name) for name in window.bounds if name in window.data}
    return {name: shadow for name, shadow in shadows.items() if shadow.rows.size}


def _find_shadow(window: Window, name: str) -> Shadow:
    (published, transform), bounds = window.as_published(name), window.bounds[name]
    levels, values = published.to_numpy(float), window.data[name].to_numpy(float)
    start = levels.size - values.size
    is_held = (levels[start:] <= bounds.floor) | (levels[start:] >= bounds.ceiling)
    rows = np.flatnonzero(is_held & np.isfinite(values))
    year = window.periods_per_year
    limits = [modelled_limits(levels[: start + row], bounds, transform, year) for row in rows]
    lowest, highest = np.reshape(limits, (-1, 2)).T
    is_at_floor = levels[start + rows] <= bounds.floor
    lower, upper = np.where(is_at_floor, -np.inf, highest), np.where(is_at_floor, lowest, np.inf)
    return Shadow(rows, values[rows].clip(lower, upper), lower, upper)


def censored(forecast: Forecast, window: Window) -> Forecast:
    """Paths of shadow values, from the period after `window.data`, as they would be published.

    A censored law is no t distribution, so a horizon where a bound bites has no law: its scale is
    NaN and its location the value, in every draw. To keep the law of just those draws that missed
    the bound would bias the mean toward it.
    """
    if not any(name in window.bounds for name in window.targets):
        return forecast
    value = forecast.value.astype(float)
    for number, name in enumerate(window.targets):
        if name in window.bounds:
            value[:, :, number] = _censored_paths(value[:, :, number].T, window, name).T
    bites = np.mean(value != forecast.value, axis=(0, 1)) > NEGLIGIBLE_SHARE
    has_no_law = bites | np.isnan(forecast.scale)
    return replace(
        forecast,
        value=value,
        location=np.where(has_no_law, value, forecast.location),
        scale=np.where(has_no_law, np.nan, forecast.scale),
    )


def _censored_paths(paths: Floats, window: Window, name: str) -> Floats:
    """Time runs along the first axis. A value that is already out stays as it was published."""
    (published, transform), year = window.as_published(name), window.periods_per_year
    # Where an earlier level is missing, so is the level that a path implies: a guess will do.
    past = published.interpolate(limit_direction="both").to_numpy(float)[-_memory(year) :]
    known = np.full(len(paths), np.nan)
    if name in window.edge:
        known[: len(window.edge)] = window.edge[name].to_numpy(float)[: len(paths)]
    levels = np.empty((past.size + len(paths), *paths.shape[1:]))
    levels[: past.size], paths = past[:, None, None], paths.copy()
    for step, t in enumerate(range(past.size, len(levels))):
        lowest, highest = modelled_limits(levels[:t], window.bounds[name], transform, year)
        paths[step] = paths[step].clip(lowest, highest) if np.isnan(known[step]) else known[step]
        with np.errstate(all="ignore"):
            levels[t] = TRANSFORMS[transform].undo(paths[step], levels[:t], year)
    return paths


def modelled_limits(
    earlier: Floats, bounds: Bounds, transform: str, year: int
) -> tuple[Floats, Floats]:
    """The modelled values that would put the next level at the floor, and at the ceiling."""
    earlier = earlier[-_memory(year) :]

    def limit(bound: float, if_out_of_reach: float) -> Floats:
        levels = np.concatenate([earlier, np.full((1, *earlier.shape[1:]), bound)])
        with np.errstate(all="ignore"):  # a log never reaches a floor of zero
            value = TRANSFORMS[transform].apply(levels, year)[-1]
        return np.where(np.isfinite(value), value, if_out_of_reach)

    return limit(bounds.floor, -np.inf), limit(bounds.ceiling, np.inf)


def _memory(year: int) -> int:
    """The most periods that any transform looks back."""
    return max(year, 2)
