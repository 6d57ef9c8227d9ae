"""Move a density so that its mean is somebody's point forecast, such as a survey's."""

import numpy as np

from rollcast.arrays import Floats
from rollcast.data.transforms import TRANSFORMS
from rollcast.evaluation.predictive import Predictive
from rollcast.models.bounds import NEGLIGIBLE_SHARE, modelled_limits
from rollcast.models.window import Bounds

NEWTON_STEPS = 20


def centred(
    source: Predictive, points: Floats, transform: str, year: int, bounds: Bounds
) -> Predictive:
    """`points` has a value for each horizon, or NaN. `source` must have its levels.

    All paths move alike, so they keep their spread and their correlations, unless a bound bites.
    """
    value, location, scale, dof, levels = (array.copy() for array in source)
    means = location.mean(axis=(1, 2))
    is_open = ~_is_known(source)
    shifts = _shifts(value, points - means, is_open)
    for step in np.flatnonzero(is_open):
        t = len(levels) - len(value) + step
        lowest, highest = modelled_limits(levels[:t], bounds, transform, year)
        shadow = value[step] + shifts[step]
        value[step] = shadow.clip(lowest, highest)
        location[step] += shifts[step]
        if np.mean(value[step] != shadow) > NEGLIGIBLE_SHARE:
            value[step] = _censored_with_mean(shadow, means[step] + shifts[step], lowest, highest)
            location[step], scale[step] = value[step], np.nan  # a censored law is no t distribution
        with np.errstate(all="ignore"):
            levels[t] = TRANSFORMS[transform].undo(value[step], levels[:t], year)
    return Predictive(value, location, scale, dof, levels)


def _shifts(value: Floats, gaps: Floats, is_open: np.ndarray) -> Floats:
    """A horizon with no point follows those that have one, by its regression on them.

    For normal paths, this is the least change in relative entropy that gives the stated means.
    """
    is_stated = np.isfinite(gaps) & is_open
    paths = value.reshape(len(value), -1).T
    deviations = paths - paths.mean(axis=0)
    slopes = np.linalg.lstsq(deviations[:, is_stated], deviations)[0]
    return np.where(is_stated, gaps, gaps[is_stated] @ slopes)


def _is_known(source: Predictive) -> np.ndarray:
    """By horizon, whether the value is already out. Members may store it in single precision."""
    is_constant = np.ptp(source.value.astype(np.float32), axis=(1, 2)) == 0
    return is_constant & np.isnan(source.scale).all(axis=(1, 2))


def _censored_with_mean(shadow: Floats, mean: float, lowest: Floats, highest: Floats) -> Floats:
    """Censoring alone would lift the mean off a point that is near a floor, so shift further."""
    for _ in range(NEWTON_STEPS):
        value = shadow.clip(lowest, highest)
        if not (free_share := np.mean(value == shadow)):
            break
        shadow = shadow + (mean - value.mean()) / free_share
    return shadow.clip(lowest, highest)
