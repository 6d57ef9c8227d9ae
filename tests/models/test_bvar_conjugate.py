from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter
from support import AGREES, standard_error, window_of

from rollcast.data.transforms import transformed
from rollcast.errors import InputError
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.bvar_conjugate.cells import Completion
from rollcast.models.bvar_conjugate.paths import Entry, simulate_free
from rollcast.models.bvar_conjugate.regression import INTERCEPT_VARIANCE, Prior, new_regression
from rollcast.models.bvar_conjugate.system import new_system
from rollcast.models.conditioning.paths import simulate
from rollcast.models.information import Information
from rollcast.models.window import Bounds, Window

PRIOR = Prior(0.4, 0.7, 1.5)


@pytest.fixture
def values(rng):
    shocks = rng.normal(size=(30, 2)) @ [[1, 0.5], [0, 1]]
    return np.array([8, -5]) + shocks.cumsum(axis=0)


def textbook(values, unit, prior, volatility):
    """Dummy observations and normal equations in the data's own units, with two lags."""
    start, (tightness, mu, delta) = values[:2].mean(axis=0), prior
    x = np.column_stack([values[1:-1], values[:-2], np.ones(len(values) - 2)])
    dummy_y = np.vstack([np.diag(start) / mu, start / delta])
    dummy_x = np.column_stack([dummy_y, dummy_y, [0, 0, 1 / delta]])
    y = np.vstack([dummy_y, values[2:] / volatility[:, None]])
    x = np.vstack([dummy_x, x / volatility[:, None]])
    precision = np.diag([*(unit / tightness) ** 2, *(2 * unit / tightness) ** 2, 0])
    at_start = np.array([*start, *start, 1])  # the vague prior is on the mean there
    precision = precision + np.outer(at_start, at_start) / INTERCEPT_VARIANCE
    prior_mean = np.eye(5, 2)
    covariance = np.linalg.inv(precision + x.T @ x)
    mean = covariance @ (precision @ prior_mean + x.T @ y)
    errors, moved = y - x @ mean, mean - prior_mean
    squares = np.diag(unit**2) + errors.T @ errors + moved.T @ precision @ moved
    return mean, covariance, squares, 4 + len(y)


@pytest.mark.parametrize("coefficients", ["integrated out", "drawn"])
def test_paths_match_those_from_draws_of_the_textbook_posterior(coefficients, values, rng):
    regression, volatility = new_regression(window_of(values), 2, 1), rng.uniform(1, 2, 28)
    ahead, draws = np.array([2.0, 1.5, 1]), 60_000
    next_x = np.append((values[:-3:-1] - regression.start) / regression.unit, 1)
    entries = [Entry(regression.posterior(PRIOR, volatility), next_x, ahead)]
    scaling = {"columns": regression.columns, "centre": regression.start, "unit": regression.unit}
    posterior, window = {name: array[None] for name, array in scaling.items()}, window_of(values)
    if coefficients == "drawn":
        system = new_system(posterior, entries, draws, rng)
        forecast = simulate(system, Information(window, 3), 1, draws, rng)
    else:
        forecast = simulate_free(posterior, entries, window, draws, rng)
    ours = forecast.value, forecast.location, forecast.scale

    mean, covariance, squares, dof = textbook(values, regression.unit, PRIOR, volatility)
    roots = np.linalg.cholesky(stats.invwishart(dof, squares).rvs(draws, rng)).swapaxes(1, 2)
    slopes = mean + np.linalg.cholesky(covariance) @ rng.normal(size=(draws, 5, 2)) @ roots
    path = [np.tile(row, (draws, 1)) for row in values[-2:]]
    for size in ahead:
        x = np.column_stack([path[-1], path[-2], np.ones(draws)])[:, None]
        path.append((x @ slopes + size * rng.normal(size=(draws, 1, 2)) @ roots)[:, 0])
    theirs, paths = np.stack(path[2:], axis=-1).reshape(draws, -1), ours[0].reshape(draws, -1)

    sd = theirs.std(axis=0)
    assert np.abs(paths.mean(axis=0) - theirs.mean(axis=0)).max() < 0.02 * sd.min()
    assert np.abs((np.cov(paths.T) - np.cov(theirs.T)) / np.outer(sd, sd)).max() < 0.03
    assert stats.kstest(((ours[0] - ours[1]) / ours[2])[0, :, 1, 2], "norm").pvalue > 0.001


def test_the_evidence_is_the_product_of_one_step_densities(values):
    regression, total = new_regression(window_of(values), 2, 1), 0
    for t in range(2, len(values)):
        mean, covariance, squares, dof = textbook(
            values[:t], regression.unit, PRIOR, np.ones(t - 2)
        )
        x = np.array([*values[t - 1], *values[t - 2], 1])
        shape = (1 + x @ covariance @ x) * squares / (dof - 1)
        total += stats.multivariate_t(x @ mean, shape, dof - 1).logpdf(values[t])
    in_data_units = regression.log_evidence(PRIOR, np.ones(28)) - 28 * np.log(regression.unit).sum()
    assert in_data_units == pytest.approx(total)


def test_the_prior_is_learned_tight_for_noise_and_loose_for_dynamics(rng):
    noise = rng.normal(size=(200, 4))
    cycles = lfilter([1], [1, -0.5, 0.8], noise, axis=0)
    tight, loose = (
        BvarConjugate(draws=2).fit(window_of(y), 1, rng).tables["priors"]["value"][0]
        for y in (noise, cycles)
    )
    assert tight < 0.1 and loose > 0.3


def test_a_collapse_widens_the_next_bands_and_spares_the_later_ones(rng):
    calm = lfilter([1], [1, -0.5], rng.normal(size=(160, 4)), axis=0)
    shaken = calm.copy()
    shaken[140] -= 25
    shaken[141] += 20

    def fit(y, **settings):
        return BvarConjugate(**settings).fit(window_of(y), 1, rng)

    assert fit(calm).tables["outliers"].empty
    assert fit(shaken[:142]).scale.mean() > 5 * fit(calm).scale.mean()
    assert fit(shaken).scale.mean() == pytest.approx(fit(calm).scale.mean(), rel=0.1)
    assert fit(shaken, outliers=False).scale.mean() > 1.5 * fit(calm).scale.mean()


@pytest.mark.parametrize("series", [1, 3])
def test_units_do_not_matter_and_awkward_series_give_bands(series, rng):
    y = rng.normal(size=(80, series))
    small, large = (
        BvarConjugate().fit(window_of(x), 2, np.random.default_rng(0)) for x in (y, 1e12 + 1e3 * y)
    )
    assert (large.value - 1e12) / 1e3 == pytest.approx(small.value, abs=1e-3)
    peg = 5 + np.append(rng.normal(0, 0.25, 50), np.zeros(30)).cumsum()
    data = np.column_stack([peg, y, np.ones(80), np.arange(80), np.arange(80) == 40])
    forecast = BvarConjugate().fit(window_of(data, ["a"]), 1, rng)
    assert 0.05 < forecast.value.std() < 0.5 and abs(forecast.value.mean() - peg[-1]) < 0.2


def test_drawn_cells_and_their_forecast_match_quadrature(rng):
    """One level is missing, which spoils two changes, and the last rate is at its floor."""
    changes = lfilter([1], [1, -0.6], rng.normal(size=(25, 2)) @ [[1, 0.8], [0, 0.6]], axis=0)
    changes[-1, 1] = changes[:-1, 1].min() - 0.01
    published = window_of(np.column_stack([changes[:, 0].cumsum(), changes[:, 1]])).data
    published.iloc[-2, 0] = np.nan
    transforms, bounds = {"a": "diff", "b": "level"}, {"b": Bounds(floor=changes[-1, 1])}
    data = transformed(published, transforms).iloc[1:]
    window = Window(data, ("a",), published=published, transforms=transforms, bounds=bounds)
    regression, volatility = new_regression(window, 2, "auto"), rng.uniform(1, 2, 22)

    def described(one):
        next_x = np.append(one.y[:-3:-1], 1)
        return [*one.y[-1], *one.y[-1] ** 2, *next_x @ one.posterior(PRIOR, volatility).mean]

    logs, found = [], []
    for shift, depth in product(np.linspace(-6, 6, 31), (np.arange(40) + 0.5) / 10):
        y = regression.y.copy()
        y[-2:] += [[shift, 0], [-shift, -depth]]
        logs.append(regression.on(y).log_evidence(PRIOR, volatility))
        found.append(described(regression.on(y)))
    exact = np.average(found, axis=0, weights=np.exp(logs - np.max(logs)))
    completion = Completion(window, regression, rng)
    ours = [described(one) for _ in range(12) for one in completion.kept(PRIOR, volatility)]
    assert np.abs((np.mean(ours, axis=0) - exact) / standard_error(ours)).max() < AGREES
    assert np.std(ours, axis=0)[:2] == pytest.approx(np.sqrt(exact[2:4] - exact[:2] ** 2), rel=0.12)


def test_a_late_start_and_a_last_gap_widen_the_bands(rng):
    x = rng.normal(size=201)
    whole = np.column_stack([rng.normal(x[:-1], 0.2), x[1:]])
    late, last = whole.copy(), whole.copy()
    late[:80, 1] = last[-1, 1] = np.nan
    sds = [
        BvarConjugate(lags=1).fit(window_of(y, ["a"]), 1, rng).value.std()
        for y in (whole, late, last)
    ]
    assert sds == pytest.approx([0.22, 0.22, 1], rel=0.25)


def test_too_many_gaps_are_refused(rng):
    values = rng.normal(size=(1000, 5))
    values[:900, 1:] = np.nan
    with pytest.raises(InputError, match="can draw 3000 missing or bounded values"):
        BvarConjugate().fit(window_of(values), 1, rng)
