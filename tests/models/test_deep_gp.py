import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import gamma
from support import AGREES, DISAGREES, largest_z, window_of

from rollcast.errors import InputError
from rollcast.evaluation.scores import moments
from rollcast.models.deep_gp import THETA_RATES, DeepGp
from rollcast.models.deep_gp.kalman import Data, draw_knots, new_kalman, regress
from rollcast.models.deep_gp.lattice import evaluate, make_filter
from rollcast.models.deep_gp.layers import CAPACITY
from rollcast.models.deep_gp.moves import new_levels
from rollcast.models.deep_gp.particles import new_particles, offspring
from rollcast.models.deep_gp.posterior import new_posterior
from rollcast.sampling import jit

KERNELS = {
    "squared_exponential": lambda d: np.exp(-(d**2)),
    "matern52": lambda d: (1 + 5**0.5 * d + 5 * d**2 / 3) * np.exp(-(5**0.5) * d),
    "matern32": lambda d: (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d),
}


def covariance(inputs, theta, kernel="squared_exponential"):
    """Dense, for a batch of inputs (..., points) and thetas (...)."""
    distance = np.abs(inputs[..., :, None] - inputs[..., None, :])
    return KERNELS[kernel](distance / np.sqrt(theta)[..., None, None])


def dense_forecasts(y, outer, g):
    """Log likelihood, predictive means and variances, for covariances over past then future."""
    n = y.size
    past = outer[..., :n, :n] + g[..., None, None] * np.eye(n)
    cross = outer[..., :n, n:]
    solved = np.linalg.solve(
        past, np.concatenate([np.broadcast_to(y[:, None], (*g.shape, n, 1)), cross], -1)
    )
    squares = solved[..., 0] @ y
    spread = 1 + g[..., None] - np.sum(cross * solved[..., 1:], axis=-2)
    log_likelihood = -n / 2 * np.log(squares) - np.linalg.slogdet(past)[1] / 2
    return log_likelihood, y @ solved[..., 1:], spread * squares[..., None] / (n - 2)


def mixture_moments(log_weight, mean, variance):
    weight = softmax(log_weight.ravel())
    mean, variance = mean.reshape(weight.size, -1), variance.reshape(weight.size, -1)
    return weight @ mean, np.sqrt(weight @ (variance + mean**2) - (weight @ mean) ** 2)


def prior_warps(layers, time, size, rng, shape=1.5, rates=None):
    """Draws of the hyperparameters and of the outer layer's input, with dense algebra."""
    hyper = rng.gamma(shape, 1 / np.array(rates or [*THETA_RATES[layers], 3.9]), (size, layers + 1))
    inputs = np.broadcast_to(time, (size, time.size))
    for layer in range(layers - 1):
        root = np.linalg.cholesky(covariance(inputs, hyper[:, layer]) + 1e-10 * np.eye(time.size))
        inputs = (root @ rng.standard_normal((size, time.size, 1)))[..., 0]
    return hyper, inputs


def forecast_moments(forecast):
    return moments(
        *(x.reshape(-1, x.shape[-1]).T for x in (forecast.location, forecast.scale, forecast.dof))
    )


def quadrature(series, horizons):
    """One layer on a grid of theta and g: the predictive mean and sd, and P(theta < 0.01)."""
    y, n = ((series - series.mean()) / series.std(ddof=1)), len(series)
    time = np.r_[np.arange(n), n - 1 + np.array(horizons)] / (n - 1)
    thetas, g = np.exp(np.linspace(-14, 2.5, 100)), np.exp(np.linspace(-6, 2, 60))
    rows = []
    for theta in thetas:
        outer = covariance(time, np.array(theta))
        values, vectors = np.linalg.eigh(outer[:n, :n])
        inverse, own, cross = 1 / (values + g[:, None]), vectors.T @ y, vectors.T @ outer[:n, n:]
        squares = inverse @ own**2
        prior = gamma.logpdf(g, 2.5, scale=1 / 3.9) + gamma.logpdf(theta, 2.5, scale=1 / 2.6)
        log_weight = prior - n / 2 * np.log(squares) + np.log(inverse).sum(axis=1) / 2
        variance = (1 + g[:, None] - inverse @ cross**2) * squares[:, None] / (n - 2)
        rows.append((log_weight, (inverse * own) @ cross, variance))
    log_weight, mean, variance = map(np.array, zip(*rows, strict=True))
    mean, sd = mixture_moments(log_weight, mean, variance)
    short = softmax(log_weight)[thetas < 0.01].sum()
    return series.mean() + series.std(ddof=1) * mean, series.std(ddof=1) * sd, short


@pytest.mark.parametrize("length_scales", [0.01, 1, 10, 100, 400])
@pytest.mark.parametrize(
    ("kernel", "tolerance"), [("squared_exponential", 1e-5), ("matern52", 2e-3), ("matern32", 1e-2)]
)
def test_fast_likelihood_equals_the_dense_one(kernel, tolerance, length_scales, rng):
    inputs = length_scales * np.sin(np.linspace(0, 5, 120))  # folded, as warps are
    dense = covariance(inputs, np.array(1.0), kernel) + 0.3 * np.eye(inputs.size)
    y = np.linalg.cholesky(dense) @ rng.standard_normal(inputs.size)
    filter = make_filter(kernel)
    data = Data(inputs / filter.spacing + 5000, y, np.ones(y.size), 0.3, False)
    squares, log_det = regress(filter, new_kalman(filter, y.size, CAPACITY), data)
    assert squares == pytest.approx(y @ np.linalg.solve(dense, y), rel=tolerance)
    assert log_det == pytest.approx(np.linalg.slogdet(dense)[1], abs=tolerance * y.size)


@pytest.mark.parametrize("of_slope", [False, True])
def test_knots_are_drawn_from_their_dense_posterior(of_slope, rng):
    filter, span = make_filter("squared_exponential"), np.zeros(2, np.int64)
    positions, gains = rng.uniform(20, 50, 15), rng.uniform(0.5, 3, 15)
    data = Data(positions, rng.normal(size=15), gains, 0.2, of_slope)
    design, value_and_slope = np.zeros((2, 80, 15)), jit.kernel(evaluate.py_func)
    for knot, unit in enumerate(np.eye(80)):
        value_and_slope(filter, unit, positions, *design[:, knot])
    design = gains[:, None] * design[int(of_slope)].T
    spread = np.linalg.inv(np.eye(80) + design.T @ design / 0.2)
    mean, drawn = spread @ design.T @ data.y / 0.2, np.zeros((4000, 80))
    draw, kalman = jit.kernel(draw_knots.py_func), new_kalman(filter, 15, 80)
    for knots in drawn:
        draw(filter, kalman, data, 1.0, knots, span, rng)
    held = slice(*span)
    white = np.linalg.solve(np.linalg.cholesky(spread[held, held]), (drawn - mean)[:, held].T)
    assert np.abs(white.mean(axis=1)).max() < 0.07
    assert np.abs(np.cov(white) - np.eye(len(white))).max() < 0.09


@pytest.mark.parametrize("origin", ["1984Q4", "2008Q4", "2020Q2", "2024Q3"])
def test_one_layer_matches_quadrature(gnp, origin, rng):
    mean, sd, short = quadrature(gnp[:origin].to_numpy(), [1, 4, 12])
    forecast = DeepGp(layers=1).fit(window_of(gnp[:origin]), 12, rng)
    our_mean, our_sd = (moment[[0, 3, 11]] for moment in forecast_moments(forecast))
    assert np.abs((our_mean - mean) / sd).max() < 0.05
    assert our_sd == pytest.approx(sd, rel=0.03)
    assert forecast.traces["short_mode"].mean() == pytest.approx(short, abs=0.06)
    paths = forecast.value[..., [0, 3, 11]].reshape(-1, 3)
    assert np.abs((paths.mean(axis=0) - mean) / sd).max() < 0.1
    assert paths.std(axis=0) == pytest.approx(sd, rel=0.07)


@pytest.mark.parametrize("start", ["flat", "short"])
def test_either_start_finds_the_weight_of_the_short_mode(gnp, start, rng):
    """With no latent layer the warp is the identity, and the sampler is the same code."""
    forecast = DeepGp(layers=1, start=start).fit(window_of(gnp[:"1984Q4"]), 1, rng)
    assert forecast.traces["short_mode"].mean() == pytest.approx(0.79, abs=0.06)


@pytest.mark.parametrize("layers", [2, 3])
def test_deep_layers_match_importance_sampling_from_the_prior(layers, rng):
    y = np.array([-0.6, -1.2, -0.3, 0.9, 0.6, 1.5, 1.1])
    y = (y - y.mean()) / y.std(ddof=1)
    hyper, inputs = prior_warps(layers, np.arange(10) / 6, 200_000, rng)
    log_weight, *predictive = dense_forecasts(y, covariance(inputs, hyper[:, -2]), hyper[:, -1])
    mean, sd = mixture_moments(log_weight, *predictive)
    assert 1 / np.sum(softmax(log_weight) ** 2) > 5000, "the reference itself is too noisy"
    model = DeepGp(layers=layers, chains=4, particles=2000, steps=10, draws=2000)
    forecast = model.fit(window_of(y), 3, rng)
    our_mean, our_sd = forecast_moments(forecast)
    assert np.abs((our_mean - mean) / sd).max() < 0.05
    assert our_sd == pytest.approx(sd, rel=0.04)
    logs = [trace.mean() for trace in forecast.traces.values()][: layers + 1]
    assert logs == pytest.approx(softmax(log_weight) @ np.log(hyper), abs=0.1)


def joint_distribution_z(layers, rng, sampler_shape=1.5):
    """tau cancels from the posterior of all else, so the data can be drawn with tau = 1."""
    time, rates = np.linspace(-0.5, 0.5, 6), [*[4.0] * layers, 8.0]

    def describe(log_hyper, inputs, y):
        rough = np.log(np.abs(np.diff(inputs)).sum(-1) + 1e-3)
        steps = np.diff(y) ** 2 / np.sum(y**2, axis=-1, keepdims=True)
        return np.column_stack(
            [log_hyper, rough, inputs[:, 0] ** 2, steps.sum(-1) * np.tanh(rough)]
        )

    def draw_data(hyper, inputs):
        dense = covariance(inputs, hyper[..., -2]) + hyper[..., -1, None, None] * np.eye(6)
        return (np.linalg.cholesky(dense) @ rng.standard_normal((*inputs.shape, 1)))[..., 0]

    posterior = new_posterior(
        rng.normal(size=6), "squared_exponential", sampler_shape, np.array(rates)
    )
    levels, particle = new_levels(posterior, time), new_particles(np.zeros((1, layers + 1)))
    current, visited = levels[layers - 1].state, []
    for _ in range(20_000):
        particle = offspring(posterior, levels, particle, np.array([0]), 20, rng)
        visited.append((current.hyper.copy(), current.values[-2].copy(), posterior.y.copy()))
        posterior.y[:] = draw_data(np.exp(current.hyper), current.values[-2])
    hyper, inputs = prior_warps(layers, time, 40_000, rng, rates=rates)
    ours = describe(*map(np.array, zip(*visited, strict=True)))
    return largest_z(ours, describe(np.log(hyper), inputs, draw_data(hyper, inputs)))


def test_priors_that_allow_no_start_are_refused(rng):
    with pytest.raises(InputError, match="Lower theta_rates"):
        DeepGp(theta_rates=[1e12, 1e12]).fit(window_of(rng.normal(size=30)), 1, rng)


def test_populations_that_are_too_small_add_up_to_the_posterior(gnp, rng):
    """Pooled by their evidence. Each of the first has 8 particles and hardly moves."""
    sizes = {"chains": 32, "draws": 50, "particles": 8, "max_particles": 256, "steps": 1}
    model = DeepGp(layers=1, tolerance=1e-6, **sizes)
    forecast = model.fit(window_of(gnp[:"1984Q4"]), 1, rng)
    assert forecast.traces["short_mode"].mean() == pytest.approx(0.79, abs=0.06)


@pytest.mark.parametrize("layers", [2, 3])
def test_joint_distribution(layers, rng):
    assert joint_distribution_z(layers, rng) < AGREES


def test_joint_distribution_sees_a_wrong_prior(rng):
    assert joint_distribution_z(2, rng, sampler_shape=1.8) > DISAGREES


@pytest.mark.parametrize("kernel", ["matern52", "matern32"])
def test_matern_forecasts_match_importance_sampling(kernel, rng):
    y = np.sin(np.arange(12) / 2) + 0.2 * rng.normal(size=12)
    y = (y - y.mean()) / y.std(ddof=1)
    hyper, inputs = prior_warps(1, np.arange(14) / 11, 50_000, rng)
    mean, sd = mixture_moments(
        *dense_forecasts(y, covariance(inputs, hyper[:, 0], kernel), hyper[:, 1])
    )
    our_mean, our_sd = forecast_moments(DeepGp(layers=1, kernel=kernel).fit(window_of(y), 2, rng))
    assert np.abs((our_mean - mean) / sd).max() < 0.05
    assert our_sd == pytest.approx(sd, rel=0.04)
