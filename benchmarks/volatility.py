"""Stochastic volatility beside stochvol, under the same priors and guard on log(0)."""

import numba
import numpy as np

from benchmarks.support import (
    cpu_seconds,
    effective_share,
    gap_in_errors,
    peer_name,
    quarterly_design,
    run_peer,
)
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import (
    LOG_GUARD,
    VolatilityPrior,
    new_volatility,
    update_volatility,
)

SWEEPS, WARMUP = 300_000, 1000


@numba.njit(_nrt=False)
def _run(state, y, draws, rng):
    for draw in draws:
        update_volatility(state, 0, y, rng)
        draw[0], draw[1] = state.level[0], state.persistence[0]
        draw[2], draw[3] = state.shock_sd[0], state.log_variance[0, -1]


def speed_and_agreement():
    y, rng = quarterly_design().y[0], np.random.default_rng(1)
    state = new_volatility(VolatilityPrior(), new_tails("normal", 1, y.size, 4), 1)
    ours = np.empty((SWEEPS, 4))
    _run(state, y, ours[:1], rng)
    seconds = cpu_seconds(lambda: _run(state, y, ours, rng))
    peer = run_peer("stochvol", y=np.sqrt(y**2 + LOG_GUARD), sweeps=SWEEPS)
    pair = ours[WARMUP:], peer["draws"][WARMUP:]

    def row(name, ours, theirs, note):
        return {"": name, "rollcast": ours, peer_name("stochvol"): theirs, "note": note}

    ratio = f"{peer['seconds'] / seconds:.1f}x"
    yield row("us an iteration", 1e6 * seconds / SWEEPS, 1e6 * peer["seconds"] / SWEEPS, ratio)
    gaps, shares = gap_in_errors(*pair), [effective_share(draws) for draws in pair]
    for j, name in enumerate(["level", "persistence", "shock sd", "last log variance"]):
        yield row(name, *(x[:, j].mean() for x in pair), f"{gaps[j]:.1f} MC errors apart")
        yield row("  its ESS a sweep", shares[0][j], shares[1][j], "")
