"""The tree sampler beside dbarts and BART."""

import numpy as np

from benchmarks.support import (
    MONTHLY,
    cpu_seconds,
    effective_share,
    fred,
    gap_in_errors,
    peer_name,
    quarterly_design,
    run_peer,
    standardised,
)
from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.trees import Trees
from rollcast.models.var.design import new_design
from rollcast.models.var.gibbs import start_errors, sweep

SWEEPS = 30_000
BART = TreeVar(
    split_prior="uniform",
    linear=False,
    volatility="constant",
    tails="normal",
    noise_floor=0,
    factors=0,
    min_leaf=1,
)


def _first_equation(design):
    """dbarts centres the leaves' prior on the middle of the range."""
    y = design.y[:1]
    return design._replace(y=y - (y.min() + y.max()) / 2)


def _plain_trees(model, design):
    """A sweep that updates each tree once, as dbarts's does."""
    trees, equations = Trees(model, design), len(design.y)
    trees.schedule = trees.schedule._replace(
        visits=np.arange(equations), is_target=np.zeros(equations, bool)
    )
    return trees


def _draws(design, model, sweeps):
    """The error sd and every tenth fitted value."""
    rng = np.random.default_rng(1)
    trees, errors = _plain_trees(model, design), start_errors(model, design, 4, rng)
    kept = []
    for _ in range(500 + sweeps):
        sweep([trees], errors, rng)
        kept.append([np.exp(errors.volatility.level[0] / 2), *trees.fit[0, ::10]])
    return np.array(kept[500:])


def _seconds_a_sweep(design, model, sweeps):
    """Of one equation, with ten updated in each call as in a small VAR."""
    rng, design = np.random.default_rng(1), design._replace(y=design.y.repeat(10, axis=0))
    trees, errors = _plain_trees(model, design), start_errors(model, design, 4, rng)
    for _ in range(500):
        sweep([trees], errors, rng)
    work = cpu_seconds(lambda: [trees.update(errors.residuals, rng) for _ in range(sweeps)])
    return work / sweeps / 10


def speed():
    monthly = new_design(standardised(fred(MONTHLY, "1960-01", 756))[:, :100], 6, [0])
    for design in map(_first_equation, [quarterly_design(), monthly]):
        theirs = run_peer("dbarts", x=design.predictors, y=design.y[0], sweeps=SWEEPS, cuts=100)
        peer = 1e6 * theirs["seconds"] / SWEEPS / BART.trees
        ours = 1e6 * _seconds_a_sweep(design, BART, 2000) / BART.trees
        shares = [effective_share(x) for x in (_draws(design, BART, SWEEPS), theirs["draws"])]
        yield {
            "rows x predictors": "{} x {}".format(*design.predictors.shape),
            "us an update": ours,
            peer_name("dbarts"): peer,
            "ratio": peer / ours,
            "ESS a sweep, fits": " / ".join(f"{np.median(share[1:]):.3f}" for share in shares),
            "ESS a sweep, sd": " / ".join(f"{share[0]:.3f}" for share in shares),
        }


def agreement():
    """With a cut between every two values, so that both have the same grid."""
    design = _first_equation(quarterly_design(5, 2))
    ours = _draws(design, BART.model_copy(update={"cuts": 255}), 20_000)
    theirs = run_peer(
        "dbarts", x=design.predictors, y=design.y[0], sweeps=20_000, cuts=255, only_grow_and_prune=1
    )["draws"]
    gaps = gap_in_errors(ours, theirs)
    yield {
        "error sd": ours[:, 0].mean(),
        peer_name("dbarts"): theirs[:, 0].mean(),
        "gap in MC errors": gaps[0],
        "rms gap of 18 fits": np.sqrt(np.mean(gaps[1:] ** 2)),
        "largest, in posterior sds": np.abs((ours - theirs).mean(0) / theirs.std(0))[1:].max(),
        "ratio of posterior sds": np.mean(ours.std(0)[1:] / theirs.std(0)[1:]),
    }


def friedman():
    from rollcast.simulations.friedman import friedman_data, regression_error

    ratios = []
    for seed in range(10):
        data = friedman_data(1000, np.random.default_rng([seed, 1000]))
        theirs = run_peer("BART", x=data.x, y=data.y, test=data.test_x)["predictions"]
        bart, dart = (
            regression_error(data, prior, np.random.default_rng(seed))
            for prior in ("uniform", "dart")
        )
        peer = np.sqrt(np.mean((theirs.T - data.test_mean) ** 2, axis=1))
        ratios.append([[bart, dart, dart / bart], [*peer, peer[1] / peer[0]]])
    for name, row in zip(["rollcast", peer_name("BART")], np.median(ratios, axis=0), strict=True):
        yield {"": name, "BART's RMSE": row[0], "DART's": row[1], "median ratio": row[2]}
