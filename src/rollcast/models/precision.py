"""How much a result would change with another seed."""

import numpy as np

from rollcast.arrays import Floats

BATCHES = 8  # in each chain
FEWEST_DRAWS = BATCHES  # in each chain, for an error to be estimated
LARGEST_CORRELATION = 0.85  # of neighbouring batches; near 1 the AR(1) formula has no bound
CLIPPED_SHARE = 0.01  # of the draws, in each tail


def standard_error(draws: Floats) -> Floats:
    """Of the mean of (chain, draw, ...). NaN if the chains are too few or too short to tell.

    The spread between four chains' means is a noisy estimate. So the chains are cut into batches,
    whose means are taken as an AR(1) about the mean of all. That understates what a chain never
    forgets, so the estimate is at least the spread between chains that batches leave unexplained.
    """
    chains, length = draws.shape[:2]
    if chains < 2 or length < FEWEST_DRAWS:
        return np.full(draws.shape[2:], np.nan)
    batches = np.array_split(draws, BATCHES, axis=1)
    means = np.stack([batch.mean(axis=1, dtype=float) for batch in batches], axis=1)
    variance = means.var(axis=(0, 1), ddof=1)
    steps = np.mean(np.diff(means, axis=1) ** 2, axis=(0, 1))
    correlation = 1 - steps / np.maximum(2 * variance, np.finfo(float).tiny)
    correlation = np.minimum(correlation, LARGEST_CORRELATION)
    # Each of these is a variance of one chain's mean.
    from_batches = variance / BATCHES * (1 + correlation) / (1 - correlation)
    between_chains = means.mean(axis=1).var(axis=0, ddof=1)
    within_chains = means.var(axis=1, ddof=1).mean(axis=0) / BATCHES
    return np.sqrt(np.maximum(from_batches, between_chains - within_chains) / chains)


def centre_and_spread(location: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Each draw's term in the predictive mean and sd, which are the means of these arrays.

    Under stochastic volatility a few draws can be huge, and the moments need not exist. So the
    extremes are clipped, and the sd is built from mean absolute values. For a normal forecast
    they are the usual mean and sd.
    """
    location, scale = _clipped(location), _clipped(np.nan_to_num(scale))  # no law: a point
    deviation = np.sqrt(np.pi / 2) * np.abs(location - location.mean(axis=(0, 1)))
    mean_deviation, mean_scale = deviation.mean(axis=(0, 1)), scale.mean(axis=(0, 1))
    sd = np.hypot(mean_deviation, mean_scale).clip(np.finfo(float).tiny)
    return location, (mean_deviation * deviation + mean_scale * scale) / sd


def monte_carlo_errors(location: Floats, scale: Floats) -> tuple[float, float]:
    """The largest standard errors of a predictive mean and of an sd, as shares of that sd.

    Arrays are (chain, draw, target, horizon). A value that is known has no error.
    """
    centre, spread = centre_and_spread(location, scale)
    is_known = np.isnan(scale).all(axis=(0, 1)) & (np.ptp(centre, axis=(0, 1)) == 0)
    sd = np.where(is_known, np.inf, spread.mean(axis=(0, 1)))
    return float(np.max(standard_error(centre) / sd)), float(np.max(standard_error(spread) / sd))


def _clipped(draws: Floats) -> Floats:
    draws = draws.astype(float)
    return draws.clip(*np.quantile(draws, [CLIPPED_SHARE, 1 - CLIPPED_SHARE], axis=(0, 1)))
