"""The deep GP's sampler against dense algebra, quadrature, importance sampling and its prior."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import gamma, norm
from support import AGREES, DISAGREES, largest_z, window_of

from rollcast.evaluation.scores import moments
from rollcast.models.deep_gp import DeepGp
from rollcast.models.deep_gp.kalman import Data, draw_knots, new_kalman, regress
from rollcast.models.deep_gp.lattice import evaluate, make_filter
from rollcast.models.deep_gp.layers import CAPACITY
from rollcast.models.deep_gp.particles import new_particles, new_scratch, offspring
from rollcast.models.deep_gp.sampler import posterior_of
from rollcast.models.deep_gp.start import first_population, log_base, strata
from rollcast.sampling import jit

SHORTEST = np.array([-0.6, -1.2, -0.3, 0.9, 0.6, 3.5, 1.1, 1.3])  # that the model accepts
KERNELS = {
    "squared_exponential": lambda d: np.exp(-(d**2)),
    "matern52": lambda d: (1 + 5**0.5 * d + 5 * d**2 / 3) * np.exp(-(5**0.5) * d),
    "matern32": lambda d: (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d),
}


def covariance(inputs, theta, kernel="squared_exponential"):
    """Dense, for a batch of inputs (..., points) and thetas (...)."""
    distance = np.abs(inputs[..., :, None] - inputs[..., None, :])
    return KERNELS[kernel](distance / np.sqrt(theta)[..., None, None])


def dense_forecasts(y, outer, noise):
    """Log likelihood, predictive means and variances. Both covariances span past then future."""
    n = y.size
    past = outer[..., :n, :n] + noise[..., :n, None] * np.eye(n)
    cross = outer[..., :n, n:]
    solved = np.linalg.solve(
        past, np.concatenate([np.broadcast_to(y[:, None], (len(noise), n, 1)), cross], -1)
    )
    squares = solved[..., 0] @ y
    spread = 1 + noise[..., n:] - np.sum(cross * solved[..., 1:], axis=-2)
    log_likelihood = -n / 2 * np.log(squares) - np.linalg.slogdet(past)[1] / 2
    return log_likelihood, y @ solved[..., 1:], spread * squares[..., None] / (n - 2)


def mixture_moments(log_weight, mean, variance):
    weight = softmax(log_weight.ravel())
    mean, variance = mean.reshape(weight.size, -1), variance.reshape(weight.size, -1)
    return weight @ mean, np.sqrt(weight @ (variance + mean**2) - (weight @ mean) ** 2)


def prior_draws(model, points, horizons, size, rng):
    """Hyperparameters, the outer layer's inputs and the past inflations, with dense algebra."""
    rates, time = (
        [*model.theta_rates, model.noise_rate],
        np.arange(points + horizons) / (points - 1),
    )
    hyper = rng.gamma(model.prior_shape, 1 / np.array(rates), (size, len(rates)))
    inputs = np.broadcast_to(time - 0.5, (size, time.size))
    steps = np.full(inputs.shape, time[1])
    for layer in range(model.layers - 1):
        dense = covariance(inputs, hyper[:, layer], model.kernel) + 1e-10 * np.eye(time.size)
        inputs = (np.linalg.cholesky(dense) @ rng.standard_normal((size, time.size, 1)))[..., 0]
        if model.warp == "monotone":
            steps = steps * np.exp(inputs)
            steps /= steps[:, 1:points].sum(axis=1, keepdims=True)
            inputs = steps.cumsum(axis=1) - steps[:, :1] - 0.5
    inflation = np.ones((size, points))
    if model.tails == "student":
        inflation = model.noise_dof / rng.chisquare(model.noise_dof, inflation.shape)
    return hyper, inputs, inflation


def importance_sample(model, y, horizons, size, rng):
    """Prior draws' log likelihoods and predictive moments, then their log parameters."""
    hyper, inputs, inflation = prior_draws(model, y.size, horizons, size, rng)
    usual = 1 if model.tails == "normal" else model.noise_dof / (model.noise_dof - 2)
    noise = hyper[:, -1:] * np.c_[inflation, np.full((size, horizons), usual)]
    outer = covariance(inputs, hyper[:, -2], model.kernel)
    return *dense_forecasts(y, outer, noise), np.log(np.c_[hyper, inflation])


def forecast_moments(forecast):
    return moments(
        *(x.reshape(-1, x.shape[-1]).T for x in (forecast.location, forecast.scale, forecast.dof))
    )


def quadrature(series, horizons):
    """One layer on a grid of theta and g: the predictive mean and sd, and P(theta < 0.01)."""
    known, last = np.flatnonzero(np.isfinite(series)), len(series) - 1
    series, time = series[known], np.r_[known, last + np.array(horizons)] / last
    y, n = ((series - series.mean()) / series.std(ddof=1)), len(series)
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
    noise = rng.uniform(0.3, 3, inputs.size)
    dense = covariance(inputs, np.array(1.0), kernel) + np.diag(noise)
    y = np.linalg.cholesky(dense) @ rng.standard_normal(inputs.size)
    filter = make_filter(kernel)
    data = Data(inputs / filter.spacing + 5000, y, np.ones(y.size), noise, False)
    squares, log_det = regress(filter, new_kalman(filter, y.size, CAPACITY), data)
    assert squares == pytest.approx(y @ np.linalg.solve(dense, y), rel=tolerance)
    assert log_det == pytest.approx(np.linalg.slogdet(dense)[1], abs=tolerance * y.size)


@pytest.mark.parametrize("of_slope", [False, True])
def test_knots_are_drawn_from_their_dense_posterior(of_slope, rng):
    filter, span = make_filter("squared_exponential"), np.zeros(2, np.int64)
    positions, gains = rng.uniform(20, 50, 15), rng.uniform(0.5, 3, 15)
    data = Data(positions, rng.normal(size=15), gains, np.full(15, 0.2), of_slope)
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


@pytest.mark.parametrize(
    ("origin", "missing"),
    [
        *((origin, []) for origin in ["1984Q4", "2008Q4", "2020Q2", "2024Q3"]),
        ("1982Q3", [0, *range(40, 60), -3, -1]),
    ],
)
def test_one_layer_matches_quadrature(gnp, origin, missing, rng):
    gnp = gnp[:origin].copy()
    gnp.iloc[missing] = np.nan
    mean, sd, short = quadrature(gnp[:origin].to_numpy(), [1, 4, 12])
    forecast = DeepGp(layers=1, tails="normal").fit(window_of(gnp[:origin]), 12, rng)
    our_mean, our_sd = (moment[[0, 3, 11]] for moment in forecast_moments(forecast))
    assert np.abs((our_mean - mean) / sd).max() < 0.05
    assert our_sd == pytest.approx(sd, rel=0.03)
    assert forecast.traces["short_mode"].mean() == pytest.approx(short, abs=0.06)
    paths = forecast.value[..., [0, 3, 11]].reshape(-1, 3)
    assert np.abs((paths.mean(axis=0) - mean) / sd).max() < 0.1
    assert paths.std(axis=0) == pytest.approx(sd, rel=0.07)


@pytest.mark.parametrize("is_held", [False, True])
def test_student_noise_matches_quadrature(is_held, rng):
    """With an endless length scale, the series is a constant plus noise: three unknowns."""
    series = np.r_[0.5 + 0.5 * rng.standard_t(4, 28), -8.0, 7.5, 1.0]
    series = np.r_[series, np.full(12, 1.0)] if is_held else series
    model = DeepGp(layers=1, theta_rates=[1e-9], particles=200, draws=1000)
    posterior = posterior_of(model, series)
    grids = np.linspace(-1, 1, 201), np.linspace(-3, 0, 60), np.linspace(-7, 2, 60)
    constant, log_scale, log_g = np.meshgrid(*grids, indexing="ij", sparse=True)
    squares = (posterior.y - constant[..., None]) ** 2 + posterior.hidden_variance
    log_weight = -2.5 * np.log1p(squares / np.exp(2 * log_scale[..., None]) / 4).sum(axis=-1)
    log_weight = log_weight - series.size * log_scale + 1.5 * log_g - 3.9 * np.exp(log_g)
    weight = softmax(log_weight + norm.logpdf(constant, scale=np.exp(log_scale - log_g / 2)))
    mean = np.sum(weight * constant)
    sd = np.sqrt(np.sum(weight * ((constant - mean) ** 2 + 2 * np.exp(2 * log_scale))))
    mean, sd = np.median(series) + series.std(ddof=1) * mean, series.std(ddof=1) * sd

    forecast = model.fit(window_of(series), 1, rng)
    our_mean, our_sd = forecast_moments(forecast)
    assert our_mean == pytest.approx(mean, abs=0.01 * sd)
    assert our_sd == pytest.approx(sd, rel=0.03)
    assert forecast.traces["log_g"].mean() == pytest.approx(np.sum(weight * log_g), abs=0.08)


@pytest.mark.parametrize("start", ["flat", "short"])
def test_either_start_finds_the_weight_of_the_short_mode(gnp, start, rng):
    """With no latent layer the warp is the identity, and the sampler is the same code."""
    model = DeepGp(layers=1, tails="normal", start=start, particles=100, steps=10)
    forecast = model.fit(window_of(gnp[:"1984Q4"]), 1, rng)
    assert forecast.traces["short_mode"].mean() == pytest.approx(0.79, abs=0.06)


def test_populations_that_are_too_small_add_up_to_the_posterior(gnp, rng):
    """Pooled by their evidence. Each of the first has 8 particles and hardly moves."""
    sizes = {"chains": 32, "draws": 50, "particles": 8, "max_particles": 256, "steps": 1}
    model = DeepGp(layers=1, tails="normal", tolerance=1e-6, **sizes)
    forecast = model.fit(window_of(gnp[:"1984Q4"]), 1, rng)
    assert forecast.traces["short_mode"].mean() == pytest.approx(0.79, abs=0.06)


@pytest.mark.parametrize(
    "settings",
    [
        {"layers": 2, "theta_rates": [2.6, 100]},  # so that both strata have weight
        {"layers": 3},
        {"layers": 2, "warp": "folding"},
        {"layers": 3, "tails": "normal"},
        {"layers": 1, "kernel": "matern52"},
        {"layers": 1, "kernel": "matern32", "tails": "normal"},
    ],
    ids=str,
)
def test_fits_match_importance_sampling_from_the_prior(settings, rng):
    model = DeepGp(chains=2, particles=1500, max_particles=1500, steps=5, draws=2000, **settings)
    y = posterior_of(model, SHORTEST).y
    log_weight, *predictive, logs = importance_sample(model, y, 3, 50_000, rng)
    mean, sd = mixture_moments(log_weight, *predictive)
    assert 1 / np.sum(softmax(log_weight) ** 2) > 3000, "the reference itself is too noisy"

    forecast, unit = model.fit(window_of(SHORTEST), 3, rng), SHORTEST.std(ddof=1)
    our_mean, our_sd = forecast_moments(forecast)
    assert np.abs(((our_mean - SHORTEST[0]) / unit + y[0] - mean) / sd).max() < 0.05
    assert our_sd / unit == pytest.approx(sd, rel=0.05)
    ours = [trace.mean() for trace in forecast.traces.values()][: model.layers + 1]
    assert ours == pytest.approx(softmax(log_weight) @ logs[:, : len(ours)], abs=0.1)


def test_moves_keep_the_law_of_a_stage_halfway(rng):
    model = DeepGp(layers=1)
    (law, _), _ = strata(posterior_of(model, SHORTEST), model, 8)
    stage, scratch = law._replace(power=0.5, tilt=1.0, stratum=(0.0, 3.0)), new_scratch(law)
    particles = new_particles(np.zeros((4000, 2)), np.ones((4000, law.y.size)))
    for _ in range(15):
        particles = offspring(stage, scratch, particles, np.arange(4000), 4, rng)

    log_likelihood, _, _, logs = importance_sample(model, law.y, 0, 100_000, rng)
    length_scales = np.exp(-logs[:, 0] / 2) * 8 / 7
    log_weight = (log_likelihood + log_base(law, np.exp(logs[:, 2:]))) / 2
    weight = softmax(
        np.where(length_scales < 3, log_weight + np.log(length_scales.clip(1)), -np.inf)
    )
    ours = np.c_[particles.hyper, np.log(particles.inflation)]
    assert ours.mean(axis=0) == pytest.approx(weight @ logs, abs=0.05)


def test_the_strata_start_with_their_priors_mass(rng):
    model = DeepGp(layers=1, theta_rates=[100])
    inflation = prior_draws(model, SHORTEST.size, 0, 200_000, rng)[2]
    length_scales = rng.gamma(1.5, 1 / 100, 200_000) ** -0.5 * 8 / 7
    masses = np.mean(length_scales <= 10), np.mean(length_scales > 10) * 8**4.2  # at the tilt's cap
    for (law, size), mass in zip(
        strata(posterior_of(model, SHORTEST), model, 4000), masses, strict=True
    ):
        first = first_population(law, new_scratch(law), model, size, rng)
        assert np.exp(first.log_weights).sum() == pytest.approx(mass, rel=0.05)
        assert np.exp(log_base(law, inflation)).mean() == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("kernel", KERNELS)
def test_one_pass_over_the_inflations_keeps_track_of_the_likelihood(kernel, rng):
    """A particle whose Metropolis step is refused keeps the likelihood that the pass returned."""
    posterior = posterior_of(DeepGp(warp="folding", kernel=kernel), rng.standard_t(2, 60))
    scratch, everyone = new_scratch(posterior), np.arange(50)
    blank = new_particles(rng.uniform(-6, 0, (50, 3)).clip([-3, -6, -6]), np.ones((50, 60)))
    moved = offspring(posterior, scratch, blank, everyone, 1, rng)
    assert np.mean(moved.inflation != 1) > 0.5
    afresh = offspring(posterior, scratch, moved, everyone, 0, rng)
    assert moved.log_likelihood == pytest.approx(afresh.log_likelihood, abs=1e-6)


def joint_distribution_z(rng, sampler_error=None, **settings):
    """tau cancels from the posterior of all else, so the data can be drawn with tau = 1."""
    model = DeepGp(theta_rates=[4.0] * settings["layers"], noise_rate=8, **settings)

    def describe(log_hyper, inputs, inflation, y):
        rough = np.log(np.abs(np.diff(inputs[:, :5])).sum(-1) + 1e-3)
        steps = np.diff(y) ** 2 / np.sum(y**2, axis=-1, keepdims=True)
        jolts = np.sum(steps * np.log(inflation[:, 1:]), axis=-1)
        of_warp = rough, inputs[:, 2] ** 2, steps.sum(-1) * np.tanh(rough)
        return np.column_stack([log_hyper, *of_warp, np.log(inflation).mean(-1), jolts])

    def draw_data(hyper, inputs, inflation):
        noise = (hyper[..., -1:] * inflation)[..., None] * np.eye(SHORTEST.size)
        root = np.linalg.cholesky(covariance(inputs, hyper[..., -2]) + noise)
        return (root @ rng.standard_normal((*inputs.shape, 1)))[..., 0]

    posterior = posterior_of(model, SHORTEST)._replace(**sampler_error or {})
    scratch, visited = new_scratch(posterior), []
    particle = new_particles(np.zeros((1, model.layers + 1)), np.ones((1, SHORTEST.size)))
    current = scratch.levels[model.layers - 1].state
    for _ in range(10_000):
        particle = offspring(posterior, scratch, particle, np.array([0]), 20, rng)
        state = current.hyper.copy(), current.values[-2].copy(), particle.inflation[0]
        visited.append((*state, posterior.y.copy()))
        posterior.y[:] = draw_data(np.exp(state[0]), *state[1:])
    hyper, *rest = prior_draws(model, SHORTEST.size, 0, 40_000, rng)
    ours = describe(*map(np.array, zip(*visited, strict=True)))
    return largest_z(ours, describe(np.log(hyper), *rest, draw_data(hyper, *rest)))


@pytest.mark.parametrize("warp", ["monotone", "folding"])
@pytest.mark.parametrize("layers", [2, 3])
def test_joint_distribution(layers, warp, rng):
    assert joint_distribution_z(rng, layers=layers, warp=warp) < AGREES


@pytest.mark.parametrize("error", [{"shape": 1.8}, {"dof": 4.5}], ids=str)
def test_joint_distribution_sees_a_wrong_prior(error, rng):
    assert joint_distribution_z(rng, error, layers=2) > DISAGREES
