"""How much a result would change with another seed."""

import numpy as np

from rollcast.arrays import Floats

BATCHES = 3  # in each chain: more would be too short to outlast a slow chain's memory
FEWEST_DRAWS = 8  # in each chain, for an error to be estimated
CLIPPED_SHARE = 0.01  # of the draws, in each tail


def standard_error(draws: Floats) -> Floats:
    """Of the mean of (chain, draw, ...). NaN if the chains are too few or too short to tell.

    The spread between four chains' means is a noisy estimate, so the chains are cut into batches
    (replicated batch means). Batches understate what a chain never forgets, so the estimate is
    at least the part of the spread between chains that their batches leave unexplained.
    """
    chains, length = draws.shape[:2]
    if chains < 2 or length < FEWEST_DRAWS:
        return np.full(draws.shape[2:], np.nan)
    batches = np.array_split(draws, BATCHES, axis=1)
    means = np.stack([batch.mean(axis=1, dtype=float) for batch in batches], axis=1)
    # Each of these is a variance of one chain's mean.
    from_all_batches = means.var(axis=(0, 1), ddof=1) / BATCHES
    within_chains = means.var(axis=1, ddof=1).mean(axis=0) / BATCHES
    between_chains = means.mean(axis=1).var(axis=0, ddof=1)
    return np.sqrt(np.maximum(from_all_batches, between_chains - within_chains) / chains)


def centre_and_spread(location: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Each draw's term in the predictive mean and sd, which are the means of these arrays.

    Under stochastic volatility a few draws can be huge, and the moments need not exist. So the
    extremes are clipped, and the sd is built from mean absolute values. For a normal forecast
    they are the usual mean and sd.
    """
    location, scale = _clipped(location), _clipped(scale)
    deviation = np.sqrt(np.pi / 2) * np.abs(location - location.mean(axis=(0, 1)))
    mean_deviation, mean_scale = deviation.mean(axis=(0, 1)), scale.mean(axis=(0, 1))
    sd = np.hypot(mean_deviation, mean_scale)
    return location, (mean_deviation * deviation + mean_scale * scale) / sd


def monte_carlo_errors(location: Floats, scale: Floats) -> tuple[float, float]:
    """The largest standard errors of a predictive mean and of an sd, as shares of that sd.

    Arrays are (chain, draw, target, horizon).
    """
    centre, spread = centre_and_spread(location, scale)
    sd = spread.mean(axis=(0, 1))
    return float(np.max(standard_error(centre) / sd)), float(np.max(standard_error(spread) / sd))


def _clipped(draws: Floats) -> Floats:
    draws = draws.astype(float)
    return draws.clip(*np.quantile(draws, [CLIPPED_SHARE, 1 - CLIPPED_SHARE], axis=(0, 1)))
