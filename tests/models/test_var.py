import numpy as np
import pytest
from support import AGREES, DISAGREES, largest_z, window_of

from rollcast.errors import InputError
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.information import Information
from rollcast.models.tree_var import TreeVar
from rollcast.models.var.design import new_design
from rollcast.models.var.linear import HorseshoeLinear
from rollcast.models.var.minnesota import MinnesotaLinear
from rollcast.models.var.persistence import Persistence
from rollcast.sampling.residuals import new_residuals

SLOPES = np.array([[0.5, 0.2, -0.3, 0.0], [-0.4, 0.3, 0.1, 0.25]])  # lag 1, then lag 2
LOADINGS, OWN_VARIANCES = np.array([[0.8, -0.5]]), np.array([0.5, 1.5])
COVARIANCE = LOADINGS.T @ LOADINGS + np.diag(OWN_VARIANCES)


def known_var(periods, rng):
    y = np.zeros((periods, 2))
    for t, shock in enumerate(rng.multivariate_normal([0, 0], COVARIANCE, periods - 2), start=2):
        y[t] = 1 + SLOPES @ np.r_[y[t - 1], y[t - 2]] + shock
    return y


def exact_moments(y, horizons):
    """Means (series, horizons) and covariances, from powers of the companion matrix."""
    companion, state = np.vstack([SLOPES, np.eye(2, 4)]), np.r_[y[-1], y[-2]]
    spread, means, covariances = np.zeros((4, 4)), [], []
    for _ in range(horizons):
        state = companion @ state + [1, 1, 0, 0]
        spread = companion @ spread @ companion.T + np.pad(COVARIANCE, (0, 2))
        means.append(state[:2])
        covariances.append(spread[:2, :2])
    return np.transpose(means), np.array(covariances)


def covariances(paths):
    return np.array([np.cov(step) for step in paths.T])


def test_paths_of_a_known_var_have_its_moments(rng):
    y = 3 * known_var(30, rng)
    model = BvarSv(lags=2, tails="normal", draws=20_000)
    levels = np.log([*OWN_VARIANCES, 1])
    posterior = {
        "columns": [0, 1],
        "targets": [0, 1],
        "centre": np.zeros(2),
        "unit": np.ones(2),
        "floor": [np.zeros(2)],
        "coefficients": [np.column_stack([SLOPES, np.ones(2)])],
        "loadings": [LOADINGS],
        "volatility": [[[level, level, 0, 0, np.inf, 0] for level in levels]],
    }
    one_chain = {name: np.array([array]) for name, array in posterior.items()}
    forecast = model.forecast(one_chain, Information(window_of(y), 5), rng)
    value, location, scale = forecast.value[0], forecast.location[0], forecast.scale[0]
    means, exact = exact_moments(y, 5)
    assert value.mean(axis=0) == pytest.approx(means, abs=0.05)
    assert covariances(value) == pytest.approx(exact, abs=0.08)
    variances = location.var(axis=0) + np.mean(scale**2, axis=0)
    assert variances == pytest.approx(np.einsum("hii->ih", exact), rel=0.03)


@pytest.mark.parametrize("prior", ["minnesota", "horseshoe"])
def test_a_long_sample_recovers_a_known_var(prior, rng):
    y = known_var(3000, rng)
    model = BvarSv(
        prior=prior, lags=2, tails="normal", noise_floor=0, volatility="constant", warmup=100
    )
    paths = model.fit(window_of(10 * y + 100), 4, rng).value.reshape(-1, 2, 4)
    means, exact = exact_moments(y, 4)
    assert (paths.mean(axis=0) - 100) / 10 == pytest.approx(means, abs=0.2)
    assert covariances(paths / 10) == pytest.approx(exact, abs=0.3)


def joint_distribution_z(prior, periods, rng, sampler_shape=3.0):
    design = new_design(rng.normal(size=(periods + 2, 2)), 2, [0, 1])
    x, size = np.column_stack([design.predictors, np.ones(periods)]), 40_000
    precision = rng.uniform(0.2, 1, design.y.shape)
    if prior == "minnesota":
        part, scales = MinnesotaLinear(design, sampler_shape, 6.0), rng.gamma(3, 1 / 6, (size, 2))
        own = design.source == np.arange(2)[:, None]
        pattern = part.prior.pattern[:] = rng.uniform(0.3, 1, (2, 4))
        variances = np.where(own, scales[:, :1, None], scales[:, 1:, None]) * pattern
        ours = part.prior.lambdas
    else:
        part, scales = HorseshoeLinear(design), rng.standard_cauchy((size, 2)) ** 2
        variances = scales[..., None] * rng.standard_cauchy((size, 2, 4)) ** 2
        ours, precision = part.prior.shared, precision / 1000  # or a large slope would never leave
    loadings, factor_precision = np.array([[1.5, -1]]), rng.uniform(0.5, 2, (1, periods))
    visited = []

    def errors(count):
        own = rng.standard_normal((count, *precision.shape)) / np.sqrt(precision)
        return own + loadings.T * rng.standard_normal((count, 1, periods)) / factor_precision**0.5

    for error in errors(size):
        y = part.fit + error
        part.update(new_residuals(error, precision, loadings, factor_precision), rng)
        visited.append((ours.copy(), part.state.coefficients.copy(), y))

    def describe(scales, coefficients, y):
        misfit = np.mean((y - coefficients @ x.T) ** 2 * precision, axis=-1)
        return np.arctan(np.column_stack([np.log(scales), coefficients[:, 0] ** 2, misfit]))

    coefficients = rng.normal(0, np.sqrt(np.append(variances, np.ones((size, 2, 1)), axis=-1)))
    theirs = describe(scales, coefficients, coefficients @ x.T + errors(size))
    return largest_z(describe(*map(np.array, zip(*visited, strict=True))), theirs)


@pytest.mark.parametrize("periods", [4, 9], ids=["more predictors than rows", "fewer"])
@pytest.mark.parametrize("prior", ["minnesota", "horseshoe"])
def test_joint_distribution(prior, periods, rng):
    assert joint_distribution_z(prior, periods, rng) < AGREES


def test_joint_distribution_sees_a_wrong_prior(rng):
    assert joint_distribution_z("minnesota", 9, rng, sampler_shape=3.3) > DISAGREES


@pytest.mark.parametrize("model", [BvarSv(lags=2), TreeVar(lags=2, trees=40)], ids=lambda m: m.type)
def test_the_order_of_the_series_does_not_matter(model, rng):
    data = window_of(np.column_stack([known_var(120, rng), rng.normal(size=120)])).data
    one, other = (
        model.fit(window_of(data[order], ["a", "b"]), 3, rng).value.reshape(-1, 2, 3)
        for order in (["a", "b", "c"], ["c", "b", "a"])
    )
    quantiles = [np.quantile(paths, [0.25, 0.5, 0.75], axis=0) for paths in (one, other)]
    assert np.abs((quantiles[0] - quantiles[1]) / one.std(axis=0)).max() < 0.15


@pytest.mark.parametrize("kind", [BvarSv, TreeVar])
def test_one_series_one_lag_and_one_horizon(kind, rng):
    y = rng.normal(5, 1, 60)
    forecast = kind(lags=1, chains=1, warmup=50, draws=200).fit(window_of(y), 1, rng)
    assert forecast.value.shape == (1, 200, 1, 1)
    assert forecast.value.mean() == pytest.approx(5, abs=0.7)


def test_slopes_on_levels_and_changes_are_those_that_fit(rng):
    """Whatever form the prior gives a series, the stored coefficients are on its lags."""
    design = new_design(rng.normal(size=(40, 3)).cumsum(axis=0) / 4, 3, [0])
    design = design._replace(long_run=np.array([np.nan, 0.7, np.nan]))
    for own_only in (False, True):
        persistence = Persistence(np.array([1, 0.5, 1]), np.full(3, 0.1))
        part = MinnesotaLinear(design, 1.0, 1.0, persistence, own_only)
        no_factors = np.zeros((0, 3)), np.zeros((0, 37))
        residuals = new_residuals(design.y.copy(), np.ones((3, 37)), *no_factors)
        for _ in range(5):
            part.update(residuals, rng)
        slopes, intercepts = np.split(part.draw()["coefficients"], [-1], axis=1)
        fit = slopes @ design.predictors.T + intercepts + part.equations.walk
        assert design.y - fit == pytest.approx(residuals.values, abs=1e-4)


@pytest.mark.parametrize("model", [BvarSv(), TreeVar(trees=30)], ids=lambda model: model.type)
def test_a_walk_stays_put_and_a_shifted_mean_is_followed(model, rng):
    walk = np.r_[rng.normal(size=60), rng.normal(0.5, 1, 40), rng.normal(size=60)].cumsum()
    shifted = rng.normal(size=160) + 2 * (np.arange(160) >= 120)
    forecast = model.fit(window_of(np.column_stack([walk, shifted])), 12, rng)
    far = np.median(forecast.value[..., -1], axis=(0, 1))
    assert far[0] == pytest.approx(walk[-1], abs=2.5)
    assert abs(far[1] - shifted[120:].mean()) < abs(far[1] - shifted.mean())


def test_a_series_returns_to_its_stated_long_run_value(rng):
    y = known_var(150, rng)
    model = BvarSv(lags=2, long_run={"A": y[:, 0].mean() + 1})
    far = np.median(model.fit(window_of(y), 30, rng).value[:, :, 0, -5:])
    assert far == pytest.approx(model.long_run["A"], abs=0.15)
    with pytest.raises(InputError, match="long_run: z is not among"):
        BvarSv(long_run={"z": 2}).fit(window_of(y), 1, rng)


def test_chains_are_longer_after_a_huge_last_shock(rng):
    y = rng.normal(size=(40, 1))
    y[-1] = 30
    lengths = [
        BvarSv(lags=1, chains=1, keep_posterior=True, **effort).fit(window_of(y), 1, rng)
        for effort in ({}, {"max_sweeps": 1500}, {"warmup": 10, "draws": 20})
    ]
    assert [fit.posterior["sweeps"][0] for fit in lengths] == [6000, 1500, 30]
