"""Whole VAR sweeps beside bayesianVARs, and beside dbarts and factorstochvol added up."""

import numpy as np

from benchmarks.support import (
    QUARTERLY,
    cpu_seconds,
    effective_share,
    fred,
    gap_in_errors,
    peer_name,
    run_peer,
    standardised,
)
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.trees import Trees
from rollcast.models.var.design import new_design
from rollcast.models.var.gibbs import start_errors, sweep
from rollcast.models.var.minnesota import MinnesotaLinear

WARMUP = 500


def _run(model, design, part, sweeps, record=lambda: 0):
    """Seconds a sweep after the warm-up, and what was recorded."""
    rng, kept = np.random.default_rng(1), []
    errors = start_errors(model, design, 4, rng)

    def advance(count):
        for _ in range(count):
            sweep(design.y, [part], errors, rng)
            kept.append(record())

    advance(WARMUP)
    return cpu_seconds(lambda: advance(sweeps)) / sweeps, np.array(kept[WARMUP:])


def _bvars(series, lags, factors, sweeps):
    """Both samplers' seconds a sweep, and draws of the first equation's coefficients."""
    y = standardised(fred(QUARTERLY, "1965Q1", 180 + lags))[:, :series]
    peer = run_peer("bayesianVARs", y=y, lags=lags, factors=factors, sweeps=WARMUP + sweeps)
    design = new_design(y, lags, [0])
    part, scales = MinnesotaLinear(design, 1.0, 1.0), peer["scales"]
    part.prior.pattern[:] = scales[:, None] / (scales[design.source] * design.lag**2)
    model = BvarSv(factors=factors, tails="normal", noise_floor=0)
    ours = _run(model, design, part, sweeps, lambda: part.state.coefficients[0].copy())
    return ours, (peer["seconds"] / (WARMUP + sweeps), peer["draws"][WARMUP:])


def speed():
    y = standardised(fred(QUARTERLY, "1965Q1", 184))[:, :15]
    design = new_design(y, 4, [0])
    trees = run_peer(
        "dbarts",
        x=design.predictors,
        y=design.y[0],
        w=np.linspace(1, 3, 180),
        sweeps=2000,
        cuts=100,
    )
    factors = run_peer("factorstochvol", y=design.y.T, sweeps=2000)
    peer = (15 * trees["seconds"] + factors["seconds"]) / 2000
    for prior in ("uniform", "dart", "minnesota"):
        model = TreeVar(split_prior=prior, tails="normal", noise_floor=0)
        ours, _ = _run(model, design, Trees(model, design), 2000)
        against = f"{peer_name('dbarts')} + {peer_name('factorstochvol')}"
        yield _row(f"tree VAR, {prior}", ours, against, peer, "")
    (ours, our_draws), (peer, their_draws) = _bvars(15, 4, 3, 4000)
    shares = " / ".join(f"{np.median(effective_share(x)):.2f}" for x in (our_draws, their_draws))
    yield _row("BVAR", ours, peer_name("bayesianVARs"), peer, shares)


def _row(name, ours, against, peer, shares):
    times = {"ms a sweep": 1000 * ours, "against": against, "its ms": 1000 * peer}
    return {"": name, **times, "ratio": peer / ours, "ESS a sweep": shares}


def agreement():
    """With no factors, since the two packages' priors on loadings differ."""
    (_, ours), (_, theirs) = _bvars(5, 2, 0, 20_000)
    gaps = gap_in_errors(ours, theirs)
    yield {
        "against": peer_name("bayesianVARs"),
        "coefficients": gaps.size,
        "rms gap in MC errors": np.sqrt(np.mean(gaps**2)),
        "largest": np.abs(gaps).max(),
        "ratio of posterior sds": np.mean(ours.std(0) / theirs.std(0)),
    }
