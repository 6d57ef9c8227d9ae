"""Joint-distribution tests of the volatility, its tails and the factors."""

import numpy as np
import pytest
from support import AGREES, DISAGREES, largest_z

from rollcast.sampling.factors import new_errors, update_errors
from rollcast.sampling.floors import new_floors
from rollcast.sampling.future import named, next_inflation, next_log_variance
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import VolatilityPrior, new_volatility

PERIODS, SIZE, EVIDENCE = 6, 30_000, 2.0
PRIOR = VolatilityPrior(level_sd=0.7, shock_scale=0.4, constant_dof=8.0, constant_scale=1.0)


def prior_variances(prior, tails, rows, free_levels, rng):
    """Parameters (draws, rows, 4), log variances and inflations, from the documented model."""
    shape, free = (SIZE, rows, 1), np.arange(rows)[:, None] < free_levels
    if prior.stochastic:
        level = rng.normal(0, prior.level_sd, shape) * free
        phi = 2 * rng.beta(prior.persistence_a, prior.persistence_b, shape) - 1
        sd = np.abs(rng.normal(0, prior.shock_scale, shape))
    else:
        squares = prior.constant_dof * prior.constant_scale
        level = np.log(squares / rng.chisquare(prior.constant_dof, shape)) * free
        phi = sd = np.zeros(shape)
    path = [rng.normal(0, sd / np.sqrt(1 - phi**2))]
    for _ in range(PERIODS - 1):
        path.append(rng.normal(phi * path[-1], sd))
    h = level + np.concatenate(path, axis=-1)
    tail, inflation = np.zeros(shape), np.ones(h.shape)
    if tails == "student":
        tail = 2 + rng.exponential(10, shape)
        inflation = (tail - 2) / rng.chisquare(tail, h.shape)
    if tails == "outliers":
        tail = rng.beta(2.5, 37.5, shape)
        inflation = np.where(rng.random(h.shape) < tail, rng.integers(2, 21, h.shape) ** 2, 1)
    return np.concatenate([level, phi, sd, tail], axis=-1), h, inflation


def describe(parameters, h, inflation, loadings, floor, errors):
    standardised = errors[:, 0] ** 2 * np.exp(-h[:, 0])
    return np.arctan(
        np.column_stack([
            parameters[:, 0], parameters[:, -1], h[:, [0, -1], 0], h[:, [0, -1], -1],
            np.log(inflation[:, 0]).mean(-1), np.log(standardised).mean(-1),
            np.log(np.abs(loadings)).reshape(len(h), -1), floor[:, 0],
            floor[:, 0] * np.mean(errors[:, 0] ** 2, axis=-1),
        ])
    )  # fmt: skip


def joint_distribution_z(
    prior,
    tails,
    series,
    factors,
    rng,
    sampler_prior=None,
    tamper=None,
    floors=(0.0, 0.0),
    sampler_evidence=EVIDENCE,
):
    rows = series + factors
    volatility = new_volatility(sampler_prior or prior, new_tails(tails, rows, PERIODS, 4), series)
    floors = new_floors(*(np.full(series, limit) for limit in floors), sampler_evidence)
    state, visited = new_errors(np.zeros((series, PERIODS)), volatility, floors, rng), []
    tail = volatility.tails.dof if tails == "student" else volatility.tails.outlier_chance
    for _ in range(SIZE * (1 + factors)):
        shocks = rng.standard_normal((rows, PERIODS)) / np.sqrt(volatility.precision)
        errors = shocks[:series] + state.loadings.T @ shocks[series:]
        errors += rng.normal(0, np.sqrt(floors.variance[:, None]), errors.shape)
        state.residuals.values[:] = errors
        update_errors(state, rng)
        if tamper:
            tamper(state)
        parameters = np.array([volatility.level, volatility.persistence, volatility.shock_sd, tail])
        variances = volatility.log_variance.copy(), volatility.tails.inflation.copy()
        visited.append(
            (parameters.T, *variances, state.loadings.copy(), floors.variance.copy(), errors)
        )

    parameters, h, inflation = prior_variances(prior, tails, rows, series, rng)
    scales = rng.standard_cauchy((SIZE, factors, series)) * rng.standard_cauchy((SIZE, factors, 1))
    loadings = rng.normal(0, np.abs(scales))
    shocks = rng.normal(0, np.sqrt(np.exp(h) * inflation))
    floor = rng.uniform(floors.lowest, floors.usual, (SIZE, series))  # the prior, at EVIDENCE = 2
    common = loadings.mT @ shocks[:, series:]
    errors = rng.normal(shocks[:, :series] + common, np.sqrt(floor[..., None]))
    ours = describe(*map(np.array, zip(*visited, strict=True)))
    return largest_z(ours, describe(parameters, h, inflation, loadings, floor, errors))


@pytest.mark.parametrize("tails", ["normal", "student", "outliers"])
@pytest.mark.parametrize("stochastic", [True, False])
def test_volatility_keeps_the_joint_distribution(stochastic, tails, rng):
    assert joint_distribution_z(PRIOR._replace(stochastic=stochastic), tails, 1, 0, rng) < AGREES


@pytest.mark.parametrize("wrong", [{"persistence_a": 4.0}, {"shock_scale": 0.48}])
def test_a_wrong_volatility_prior_is_seen(wrong, rng):
    assert joint_distribution_z(PRIOR, "normal", 1, 0, rng, PRIOR._replace(**wrong)) > DISAGREES


@pytest.mark.parametrize(
    ("factors", "stochastic", "floors"),
    [(2, True, (0.0, 0.0)), (1, False, (0.7, 0.7)), (1, True, (0.3, 4.0))],
)
def test_factors_keep_the_joint_distribution(factors, stochastic, floors, rng):
    prior = PRIOR._replace(stochastic=stochastic)
    assert joint_distribution_z(prior, "normal", 2, factors, rng, floors=floors) < AGREES


def test_a_wrong_prior_on_the_floor_is_seen(rng):
    z = joint_distribution_z(PRIOR, "normal", 1, 0, rng, floors=(0.3, 4.0), sampler_evidence=3.5)
    assert z > DISAGREES


def test_rescaling_factors_outside_the_gibbs_scheme_is_seen(rng):
    def normalise(state):
        state.loadings[:] *= state.factors.std(axis=1, keepdims=True).clip(0.9, 1)

    assert joint_distribution_z(PRIOR, "normal", 2, 1, rng, tamper=normalise) > DISAGREES


def test_future_log_variances_have_the_moments_of_an_autoregression(rng):
    volatility = named(np.tile([2, -1, 0.8, 0.3, np.inf, 0], (20_000, 1)))
    h = volatility["last_log_variance"]
    for decay in 0.8 ** np.arange(1, 6):
        h = next_log_variance(volatility, h, rng)
        assert h.mean() == pytest.approx(-1 + 3 * decay, abs=0.02)
        assert h.var() == pytest.approx(0.09 * (1 - decay**2) / (1 - 0.64), rel=0.05)


@pytest.mark.parametrize(
    ("tails", "mean"),
    [("normal", 1), ("student", 1), ("outliers", 0.9 + 0.1 * np.mean(np.arange(2, 21) ** 2))],
)
def test_future_inflation_has_its_mean(tails, mean, rng):
    volatility = named(np.tile([0, 0, 0, 0, 10, 0.1], (200_000, 1)))
    assert next_inflation(volatility, tails, rng).mean() == pytest.approx(mean, rel=0.02)
