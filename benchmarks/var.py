"""VARs beside bayesianVARs, and beside dbarts and factorstochvol added up."""

import numpy as np

from benchmarks.support import (
    QUARTERLY,
    cpu_seconds,
    effective_share,
    fred,
    fred_qd_study,
    gap_in_errors,
    peer_name,
    run_peer,
    standardised,
    timed_fit,
)
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.mcmc import WARMUP_SHARE
from rollcast.models.tree_var import TreeVar
from rollcast.models.var.design import new_design
from rollcast.models.var.gibbs import start_errors, sweep
from rollcast.models.var.minnesota import MinnesotaLinear
from rollcast.models.window import Window

WARMUP, PEERS_SWEEPS = 500, 6000
ORIGINS = ["2002Q4", "2004Q4", "2006Q4", "2008Q4", "2010Q4"]


def _run(model, design, part, sweeps, record):
    """Seconds a sweep after the warm-up, and what was recorded."""
    rng, kept = np.random.default_rng(1), []
    errors = start_errors(model, design, 4, rng)

    def advance(count):
        for _ in range(count):
            sweep([part], errors, rng)
            kept.append(record())

    advance(WARMUP)
    return cpu_seconds(lambda: advance(sweeps)) / sweeps, np.array(kept[WARMUP:])


def _bvars(y, lags, factors, sweeps):
    """Both samplers' seconds a sweep, and draws of the first equation's coefficients."""
    peer = run_peer("bayesianVARs", y=y, lags=lags, factors=factors, sweeps=WARMUP + sweeps)
    design = new_design(y, lags, [0])
    part, scales = MinnesotaLinear(design, 1.0, 1.0), peer["scales"]
    part.prior.pattern[:] = scales[:, None] / (scales[design.source] * design.lag**2)
    model = BvarSv(factors=factors, volatility="stochastic", tails="normal", noise_floor=0)
    ours = _run(model, design, part, sweeps, lambda: part.state.coefficients[0].copy())
    return ours, (peer["seconds"] / (WARMUP + sweeps), peer["draws"][WARMUP:])


def fits():
    """Default backtest fits of the FRED-QD study, forecasts included, beside the peers' sweeps."""
    whole = fred_qd_study()
    windows = [Window(whole.data.loc[:origin], whole.targets) for origin in ORIGINS]
    y = standardised(windows[len(windows) // 2].data)
    yield from _tree_fits(windows, new_design(y, 4, [0]))
    yield _bvar_fits(windows, y)


def _tree_fits(windows, design):
    weights = np.linspace(1, 3, len(design.predictors))
    trees = run_peer("dbarts", x=design.predictors, y=design.y[0], w=weights, sweeps=2000, cuts=100)
    factors = run_peer("factorstochvol", y=design.y.T, sweeps=2000)
    peer = (len(design.y) * trees["seconds"] + factors["seconds"]) * PEERS_SWEEPS / 2000
    against = f"{peer_name('dbarts')} + {peer_name('factorstochvol')}, {PEERS_SWEEPS} sweeps"
    for prior in ("uniform", "dart", "minnesota"):
        fitted = [timed_fit(TreeVar(split_prior=prior), window, 4) for window in windows]
        yield _row(f"tree VAR, {prior}", fitted, against, peer)


def _bvar_fits(windows, y):
    """The peer has our warm-up, and then sweeps until GDP's next mean has our effective sample."""
    model = BvarSv()
    fitted = [timed_fit(model, window, 4) for window in windows]
    (_, ours), (seconds, theirs) = _bvars(y, model.lags, model.factors, 10_000)
    predictors = np.append(y[: -model.lags - 1 : -1], 1)
    our_share, their_share = (effective_share(x @ predictors)[0] for x in (ours, theirs))
    sweeps = np.array([fit.sweeps for fit in fitted])
    warmup = np.maximum(model.first_effort.warmup, WARMUP_SHARE * sweeps)
    needed = model.chains * np.mean(warmup + (sweeps - warmup) * our_share / their_share)
    shares = f"ESS a sweep {their_share:.2f}, to our {our_share:.2f}"
    against = f"{peer_name('bayesianVARs')}, {needed:.0f} sweeps ({shares})"
    return _row("BVAR", fitted, against, seconds * needed)


def _row(name, fitted, against, peer):
    ours = np.mean([fit.seconds for fit in fitted])
    flagged = sum(bool(fit.forecast.warnings) for fit in fitted)
    times = {"s a fit": ours, "flagged": flagged, "against": against, "its s": peer}
    return {"": name, **times, "ratio": peer / ours}


def agreement():
    """With no factors, since the two packages' priors on loadings differ."""
    y = standardised(fred(QUARTERLY, "1965Q1", 182))[:, :5]
    (_, ours), (_, theirs) = _bvars(y, 2, 0, 20_000)
    gaps = gap_in_errors(ours, theirs)
    yield {
        "against": peer_name("bayesianVARs"),
        "coefficients": gaps.size,
        "rms gap in MC errors": np.sqrt(np.mean(gaps**2)),
        "largest": np.abs(gaps).max(),
        "ratio of posterior sds": np.mean(ours.std(0) / theirs.std(0)),
    }
