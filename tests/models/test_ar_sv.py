import numpy as np
import pytest
from scipy.signal import lfilter
from support import AGREES, largest_z, window_of

from rollcast.models.ar_sv import ArSv
from rollcast.models.ar_sv.sampler import DRIFT, ArSampler


def test_ar_sv_follows_a_fall_in_volatility_and_shrugs_off_an_outlier(rng):
    shocks = rng.normal(size=300) * np.repeat([3, 0.5], 150)
    shocks[280] = 15
    y = lfilter([1], [1, -0.5], shocks)
    paths = ArSv().fit(window_of(y), 1, rng).value.ravel()
    assert np.median(paths) == pytest.approx(0.5 * y[-1], abs=0.25)
    assert np.subtract(*np.quantile(paths, [0.84, 0.16])) / 2 == pytest.approx(0.5, abs=0.2)


def test_a_drifting_mean_keeps_the_joint_distribution(rng):
    sampler = ArSampler(ArSv(lags=0, drift=1.0, tails="normal"), window_of(np.arange(6.0) ** 2))
    state = sampler.state
    volatility = state.volatility._replace(prior=state.volatility.prior._replace(level_sd=0.5))
    sampler.state, regression, visited = state._replace(volatility=volatility), state.regression, []
    for _ in range(40_000):
        state.y[:] = rng.normal(regression.fit[0], state.precision**-0.5)
        sampler.sample(np.ones(1, int), rng)
        visited.append([*regression.fit[0, [0, -1]], regression.coefficients[0, DRIFT]])
    loading = rng.normal(0, 0.5, (40_000, 1))
    means = rng.normal(size=(40_000, 1)) + loading * rng.normal(size=(40_000, 6)).cumsum(axis=1)
    assert largest_z(np.abs(visited), np.abs(np.hstack([means[:, [0, -1]], loading]))) < AGREES
