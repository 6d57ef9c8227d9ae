"""A VAR's missing cells and shadow values, and its drifting intercepts."""

from types import SimpleNamespace

import numpy as np
import pytest
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother
from support import AGREES, DISAGREES, largest_z, standard_error, window_of

from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.trees import Trees
from rollcast.models.var.cells import UnknownCells
from rollcast.models.var.design import Scaling, new_design
from rollcast.models.var.linear import Linear
from rollcast.models.var.minnesota import MinnesotaLinear
from rollcast.models.var.persistence import Persistence
from rollcast.models.var.unknowns import find_moves
from rollcast.models.window import Bounds, Window
from rollcast.sampling.residuals import integrate_factors, new_residuals

SLOPES = np.array([[0.9, 0.2, -0.1, 0.0], [-0.4, 0.3, 0.1, 0.25]])  # lag 1, then lag 2
LOADINGS = np.array([[0.8, -0.5]])
ROWS = 20


def unscaled_moves(window):
    series = np.arange(window.data.shape[1])
    return find_moves(window, Scaling(series, series, 0.0 * series, 0.0 * series + 1))


class FixedVar:
    """Known slopes, and variances that differ from period to period."""

    def __init__(self, rng):
        self.weights, self.factor_precision = np.split(rng.uniform(0.5, 6, (3, ROWS - 2)), [2])
        self.covariances = np.array([
            np.diag(1 / weights) + LOADINGS.T @ LOADINGS / precision
            for weights, precision in zip(self.weights.T, self.factor_precision[0], strict=True)
        ])  # fmt: skip

    def smoothed(self, observed):
        """Means and variances, (rows, series), from both series and a sum of two of the second."""
        smoother = KalmanSmoother(k_endog=3, k_states=4, k_posdef=2)
        smoother.bind(np.ascontiguousarray(observed[1:]))
        smoother["design"] = np.vstack([np.eye(2, 4), [0, 1, 0, 1]])
        smoother["transition"] = np.vstack([SLOPES, np.eye(2, 4)])
        smoother["selection"] = np.eye(4, 2)
        smoother["state_cov"] = np.concatenate([self.covariances, np.eye(2)[None]]).T
        is_free = np.r_[1.0, 1.0, np.isnan(observed[0, :2])]
        smoother.initialize_known(np.r_[0, 0, np.nan_to_num(observed[0, :2])], np.diag(is_free))
        result = smoother.smooth()
        moments = result.smoothed_state.T, result.smoothed_state_cov.diagonal()
        return [np.vstack([moment[0, 2:], moment[:, :2]]) for moment in moments]

    def draws(self, window, hidden_share, count, rng):
        """A share of the slopes is hidden in a part that the sampler takes to be a curve."""
        values, moves = unscaled_moves(window)
        design = new_design(values, 2, [0])
        parts = [Linear(design, np.ones((2, 4)))]
        parts[0].state.coefficients[:, :-1] = (1 - hidden_share) * SLOPES
        if hidden_share:
            curve = SimpleNamespace(predict=lambda x: hidden_share * x @ SLOPES.T, follow=id)
            parts.append(curve)
        errors = design.y - SLOPES @ design.predictors.T
        residuals = new_residuals(errors, self.weights, LOADINGS, self.factor_precision)
        cells, draws = UnknownCells(values, moves, design, parts), np.empty((count, ROWS, 2))
        for draw in draws:
            cells.update(residuals, rng)
            draw[:] = values
        assert errors == pytest.approx(design.y - SLOPES @ design.predictors.T)
        return draws[100:]


either_step = pytest.mark.parametrize(
    ("hidden_share", "count"), [(0, 4000), (0.6, 12_000)], ids=["Gibbs", "Metropolis"]
)


@either_step
def test_missing_cells_match_a_kalman_smoother(hidden_share, count, rng):
    var, published = FixedVar(rng), window_of(rng.normal(size=(ROWS + 1, 2))).data
    published.iloc[[1, 2, 3, 8, 9, 10, 11, 12, 19], 0] = published.iloc[[10, 19], 1] = np.nan
    data = published.assign(b=published["b"].diff())[1:]
    sums = published["b"].diff(2)[1:].where(data["b"].isna())
    window = Window(data, ("a",), published=published, transforms={"a": "level", "b": "diff"})

    draws, is_missing = var.draws(window, hidden_share, count, rng), data.isna().to_numpy()
    means, variances = (moment[is_missing] for moment in var.smoothed(np.c_[data, sums]))
    surprises = (draws[:, is_missing] - means) / np.sqrt(variances)
    for moments in (surprises, surprises**2 - 1):
        assert np.abs(moments.mean(axis=0) / standard_error(moments)).max() < AGREES
    assert standard_error(surprises).max() < 0.08
    assert draws[:, -2:, 1].sum(axis=1) == pytest.approx(sums.iloc[-1])
    assert np.all(draws[:, ~is_missing] == data.to_numpy()[~is_missing])


@either_step
def test_shadow_values_match_rejection_sampling(hidden_share, count, rng):
    var, y = FixedVar(rng), rng.uniform(-0.3, 0.3, (ROWS, 2))
    y[5:7, 0], y[-5:, 0] = 0.4, -0.4
    window = Window(window_of(y).data, ("a",), bounds={"a": Bounds(-0.4, 0.4)})
    is_held = np.abs(y) == 0.4

    def whitened(rows):
        errors = rows[2:] - np.hstack([rows[1:-1], rows[:-2]]) @ SLOPES.T
        return np.linalg.solve(np.linalg.cholesky(var.covariances), errors[..., None]).ravel()

    impulses = np.eye(y.size)[is_held.ravel()].reshape(-1, ROWS, 2)
    effects = np.array([whitened(impulse) for impulse in impulses])
    covariance = np.linalg.inv(effects @ effects.T)
    beyond = rng.multivariate_normal(-covariance @ effects @ whitened(y), covariance, 1_000_000)
    exact = y[is_held] + beyond[np.all(beyond * y[is_held] > 0, axis=1)]
    assert len(exact) > 2000
    assert largest_z(var.draws(window, hidden_share, count, rng)[:, is_held], exact) < AGREES


class JointChain:
    """Geweke's (2004) chain: the sampler, then fresh data from its parameters, over and over."""

    def __init__(self, data, new_part, loadings):
        self.values, moves = unscaled_moves(window_of(data))
        # Every cell changes here, and not only those that the sampler draws.
        is_drawn = np.ones(data.shape, bool)
        self.design = new_design(self.values, 1, [0])._replace(is_drawn=is_drawn)
        self.part, self.periods = new_part(self.design), np.arange(len(data) - 1)
        self.cells = UnknownCells(self.values, moves, self.design, [self.part])
        weights, factor_precision = np.ones(self.design.y.shape), np.ones((1, self.periods.size))
        self.residuals = new_residuals(0 * weights, weights, loadings, factor_precision)

    def advance(self, values, rng):
        self.values[:] = values
        self.design.predictors[:], self.design.y[:] = values[:-1], values[1:].T
        self.part.follow(self.periods)
        self.residuals.values[:] = self.design.y - self.part.fit
        integrate_factors(self.residuals)
        self.cells.update(self.residuals, rng)
        self.part.update(self.residuals, rng)
        self.cells.update(self.residuals, rng)


def linear_joint_z(rng, long_run=None, own_only=False, sampler_drift=0.5):
    size, rows, own_lag = 8000, 7, np.array([0.5, 0.0])
    data = rng.normal(size=(rows, 2))
    data[[0, 3, 4], 0] = data[[4, 6], 1] = np.nan

    def new_part(design):
        persistence = Persistence(own_lag, np.full(2, sampler_drift))
        part = MinnesotaLinear(design._replace(long_run=long_run), 3.0, 60.0, persistence, own_only)
        part.prior.pattern[:] = 1
        return part

    def simulate(slopes, intercepts):
        values = rng.standard_normal((rows, 2))
        values[1:] += intercepts.T + rng.standard_normal((rows - 1, 1)) * LOADINGS
        for t in range(1, rows):
            values[t] += slopes @ values[t - 1]
        return values

    def describe(slopes, intercepts, drift, values):
        errors = values[1:].T - slopes @ values[:-1].T - intercepts
        walked = (intercepts[:, 0] - intercepts[:, -1]) ** 2
        misfit = np.mean(errors**2), errors[0, 3] * errors[1, 3]
        return np.arctan([*slopes.flat, *intercepts[:, -1], *walked, *drift, *misfit, *values[4]])

    chain, ours, theirs = JointChain(data, new_part, LOADINGS), [], []
    slopes, intercepts = np.zeros((2, 2)), np.zeros((2, rows - 1))
    for _ in range(size):
        chain.advance(simulate(slopes, intercepts), rng)
        coefficients, equations = chain.part.draw()["coefficients"], chain.part.equations
        slopes, intercepts = coefficients[:, :-1], coefficients[:, -1:] + equations.walk
        ours.append(describe(slopes, intercepts, equations.drift, chain.values))
    for own, others in rng.gamma(3, 1 / 60, (size, 2)):
        variance = np.where(np.eye(2), own, 0 if own_only else others)
        slopes, last = rng.normal(np.diag(own_lag), np.sqrt(variance)), rng.standard_normal(2)
        if long_run is not None:
            last = (np.eye(2) - slopes) @ np.where(np.isnan(long_run), last, long_run)
        drift = np.abs(rng.normal(0, 0.5, 2))
        walk = drift[:, None] * rng.standard_normal((2, rows - 1)).cumsum(axis=1)
        intercepts = last[:, None] + walk - walk[:, -1:]
        theirs.append(describe(slopes, intercepts, drift, simulate(slopes, intercepts)))
    return largest_z(ours[100:], theirs)


@pytest.mark.parametrize(
    "settings", [{"own_only": True}, {"long_run": np.array([1.5, np.nan])}], ids=["own", "stated"]
)
def test_a_drifting_var_with_gaps_keeps_the_joint_distribution(settings, rng):
    assert linear_joint_z(rng, **settings) < AGREES


def test_a_wrong_prior_on_the_drift_is_seen(rng):
    assert linear_joint_z(rng, sampler_drift=0.8) > DISAGREES


def test_trees_with_gaps_keep_the_joint_distribution(rng):
    data = np.linspace(-2, 2, 9)[:, None]
    data[[0, 4, 5, 8]] = np.nan
    model = TreeVar(linear=False, trees=2, cuts=3, min_leaf=2, k=0.6, warmup=0)
    chain = JointChain(data, lambda design: Trees(model, design), np.zeros((1, 1)))
    trees, cuts = chain.part, chain.part.forests.cuts[0]

    def steps():
        return trees.predict(np.append(cuts, np.inf)[:, None])[:, 0]

    def simulate(steps):
        values = rng.standard_normal(len(data))
        for t in range(1, values.size):
            values[t] += steps[np.searchsorted(cuts, values[t - 1])]
        return values

    def describe(steps, values):
        errors = values[1:] - steps[np.searchsorted(cuts, values[:-1])]
        return [*steps**2, np.unique(steps).size, *errors[3:6] ** 2, values[0], values[4] ** 2]

    # With no weight on the data the trees follow their prior, as test_trees.py shows.
    nothing, prior, theirs = np.full((1, 8), 1e-9), trees.fit.copy(), []
    for _ in range(4000):
        for _ in range(2):
            trees.update(new_residuals(prior, nothing, np.zeros((0, 1)), np.zeros((0, 8))), rng)
        theirs.append(describe(present := steps(), simulate(present)))
    ours = []
    for _ in range(6000):
        chain.advance(simulate(present)[:, None], rng)
        ours.append(describe(present := steps(), chain.values[:, 0]))
    assert pytest.approx(trees.fit, abs=1e-2) == trees.predict(chain.design.predictors).T
    assert largest_z(ours, theirs) < AGREES
