import numba
import numpy as np
import pytest

from rollcast.sampling.elementary import WIDTH, exp, log
from rollcast.sampling.lanes import load, store


@numba.njit
def apply_both(x, exps, logs):
    for at in range(0, x.size, WIDTH):
        store(exps, at, exp(load(x, at, WIDTH)))
        store(logs, at, log(load(exps, at, WIDTH)))


def test_exp_and_log_match_numpy(rng):
    x = np.r_[rng.uniform(-690, 690, 4000), rng.normal(size=4000)]
    exps, logs = np.empty((2, x.size))
    apply_both(x, exps, logs)
    assert exps == pytest.approx(np.exp(x), rel=1e-8, abs=0)
    assert logs == pytest.approx(np.log(exps), abs=1e-8)
