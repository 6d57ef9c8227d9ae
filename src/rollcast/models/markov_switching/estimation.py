"""Maximum likelihood from fixed starts that are built from the window.

The likelihood has many local maxima, and an optimiser reports convergence at any of them. After
2020 the highest has a rare, deep regime that random starts do not find.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.optimize import minimize

from rollcast.arrays import Floats
from rollcast.models.markov_switching.hamilton import Parameters, run_filter

# A start: the quantiles of the lowest and highest regimes' means, and each one's chance to stay.
STARTS = [
    (0.1, 0.65, 0.75, 0.9),  # recessions
    (0.02, 0.5, 0.3, 0.97),  # short, sharp falls
    (0.0, 0.5, 0.05, 0.995),  # one collapse
    (0.5, 0.98, 0.97, 0.3),  # short booms
    (0.3, 0.7, 0.97, 0.97),  # eras
]
# With switching variance the likelihood is unbounded as one regime's sd goes to zero.
SMALLEST_SD, LARGEST_LOGIT = 0.02, 12.0


def estimate(
    y: Floats, regimes: int, order: int, switching_variance: bool
) -> tuple[Parameters, bool]:
    """The estimates, with regimes in order of their means, and whether the optimiser converged."""
    centre, unit = np.nanmean(y), np.nanstd(y, ddof=1)
    standardised, moves = (y - centre) / unit, ~np.eye(regimes, dtype=bool)
    sizes = [regimes, regimes if switching_variance else 1, order, regimes * (regimes - 1)]
    ends = np.cumsum(sizes)

    def unpack(x: Floats) -> Parameters:
        odds = np.ones((regimes, regimes))
        odds[moves] = np.exp(x[ends[2] :])
        sds = np.exp(x[ends[0] : ends[1]]) * np.ones(regimes)
        return Parameters(x[: ends[0]], sds, x[ends[1] : ends[2]], odds / odds.sum(axis=1)[:, None])

    def misfit(x: Floats) -> float:
        return -run_filter(standardised, unpack(x))[0] / y.size

    limits = [(-50, 50), (np.log(SMALLEST_SD), 5), (-5, 5), (-LARGEST_LOGIT, LARGEST_LOGIT)]
    bounds = np.repeat(limits, sizes, axis=0)
    results = [
        minimize(misfit, start, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-11})
        for start in _starts(standardised, sizes)
    ]
    best = min(results, key=lambda result: result.fun)
    means, sds, lags, transition = unpack(best.x)
    rank = np.argsort(means)
    ordered = Parameters(
        centre + unit * means[rank], unit * sds[rank], lags, transition[np.ix_(rank, rank)]
    )
    return ordered, any(result.success and result.fun < best.fun + 1e-6 for result in results)


def _starts(y: Floats, sizes: list[int]) -> Iterator[Floats]:
    regimes, variances, order, _ = sizes
    for low, high, low_stays, high_stays in STARTS:
        means = np.nanquantile(y, np.linspace(low, high, regimes))
        stays = np.linspace(low_stays, high_stays, regimes)
        logits = np.log((1 - stays) / (regimes - 1) / stays).repeat(regimes - 1)
        yield np.concatenate([means, np.linspace(-0.2, -0.5, variances), np.zeros(order), logits])


def degeneracies(parameters: Parameters, smoothed: Floats) -> list[str]:
    """Why the regimes, whose probabilities are (periods, regimes), are no business cycle."""
    means, sds = parameters.means, parameters.sds
    found = ["a regime holds about one period"] if smoothed.sum(axis=0).min() < 1.5 else []
    for i, j in combinations(range(means.size), 2):
        if abs(means[i] - means[j]) + abs(sds[i] - sds[j]) < 0.1 * sds[i]:
            return [*found, "two regimes coincide"]
    return found
