"""Where annealing starts: the strata, their laws at power 0, and first particles from those."""

import math

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from rollcast.arrays import Floats
from rollcast.models.deep_gp import SHORT_MODE, DeepGp
from rollcast.models.deep_gp.particles import (
    Population,
    Scratch,
    new_particles,
    offspring,
    resample,
)
from rollcast.models.deep_gp.posterior import MIN_NOISE, Posterior

# The default prior falls off as exp(-3 roughness). Good warps are hard to find, so the short
# stratum starts with a greater tilt than that.
FIRST_TILT = 4.2
FLAT_SHARE = 0.25  # of the particles: the flat stratum is the easy one
CLEAR_OUTLIER = 8.0  # in scales of the noise, if the series were noise alone
CANDIDATES = 10  # drawn for each first particle
MORE_FIRST_STEPS = 10  # times a stage's, where the candidates are a poor start


def strata(posterior: Posterior, model: DeepGp, size: int) -> list[tuple[Posterior, int]]:
    """Each one's law at power 0, and its number of particles.

    In the flat mode the series is close to noise alone, so that is its base. A short mode may
    explain what looks like an outlier, and would be lost if the base took every such point for one.
    """
    flat = _with_base(posterior, 0.0)._replace(power=0.0)
    short = _with_base(posterior, CLEAR_OUTLIER)._replace(power=0.0, tilt=FIRST_TILT)
    if model.start != "dispersed":  # no border, so the particles must find the other mode
        return [(short, size)]
    flat_size = int(FLAT_SHARE * size)
    return [
        (flat._replace(stratum=(0.0, SHORT_MODE)), flat_size),
        (short._replace(stratum=(SHORT_MODE, math.inf)), size - flat_size),
    ]


def _with_base(posterior: Posterior, threshold: float) -> Posterior:
    """The base is the likelihood of the points that far from 0, if the series is noise alone."""
    if posterior.dof == math.inf:
        return posterior
    squares, dof = posterior.y**2 + posterior.hidden_variance, posterior.dof
    variance = float(np.quantile(squares, 0.75))
    for _ in range(20):  # EM for the scale of Student's t
        variance = float(np.mean(squares * (dof + 1) / (dof + squares / variance)))
    is_far = squares / variance >= threshold**2
    return posterior._replace(base_dof=1.0 * is_far, base_squares=is_far * squares / variance)


def log_base(posterior: Posterior, inflation: Floats) -> Floats:
    """For each row of inflations, scaled so that prior * base is a density."""
    if posterior.dof == math.inf:
        return np.zeros(len(inflation))
    dof, more_dof, squares = posterior.dof, posterior.base_dof, posterior.base_squares
    constant = _log_constant((dof + more_dof) / 2, (dof + squares) / 2)
    constant -= _log_constant(dof / 2, dof / 2)
    return np.sum(constant - (more_dof * np.log(inflation) + squares / inflation) / 2, axis=1)


def _log_constant(shape: Floats | float, rate: Floats | float) -> Floats:
    """Of a Gamma density, or an inverse Gamma one."""
    return np.asarray(shape * np.log(rate) - gammaln(shape))


def first_population(
    law: Posterior, scratch: Scratch, model: DeepGp, size: int, rng: Generator
) -> Population | None:
    """Equally weighted draws from the law, or None if the prior all but rules out its stratum.

    They are resampled from thetas whose tails reach further down than the prior's, and then moved.
    """
    folds = law.outer_layer > 0 and not law.is_monotone
    lowered = _lowered_shapes(law, folds)
    drawn = rng.gamma(law.shape - lowered, 1 / law.rates, (CANDIDATES * size, lowered.size))
    blank = new_particles(np.log(drawn.clip(1e-300)), np.ones((len(drawn), law.y.size)))
    found = offspring(law, scratch, blank, np.arange(len(drawn)), 0, rng)

    allowed = np.isfinite(found.log_likelihood) & (drawn[:, -1] > MIN_NOISE)
    allowed &= (law.stratum[0] < found.length_scales) & (found.length_scales <= law.stratum[1])
    if model.start != "dispersed":
        allowed &= (found.length_scales > SHORT_MODE) == (model.start == "short")
    if not allowed.any():
        return None
    constant = _log_constant(law.shape, law.rates) - _log_constant(law.shape - lowered, law.rates)
    log_weights = constant.sum() + found.hyper @ lowered + law.tilt * found.roughness
    log_weights[~allowed] = -np.inf
    log_mass = np.logaddexp.reduce(log_weights) - np.log(len(drawn))

    steps = model.steps * (MORE_FIRST_STEPS if folds or model.start != "dispersed" else 1)
    moved = offspring(law, scratch, found, resample(log_weights, size, rng), steps, rng)
    if law.dof < math.inf:
        chi_squares = rng.chisquare(law.dof + law.base_dof, moved.inflation.shape)
        moved.inflation[:] = (law.dof + law.base_squares) / chi_squares
    with_likelihoods = offspring(law._replace(power=1.0), scratch, moved, np.arange(size), 0, rng)
    return Population(with_likelihoods, np.full(size, log_mass - np.log(size)))


def _lowered_shapes(law: Posterior, folds: bool) -> Floats:
    """What to take off each Gamma shape, so that the length scales multiply to a few periods."""
    lowered = np.zeros(law.rates.size)
    if law.tilt > 0:
        # A monotone warp keeps the window's length, so there the outer length scale alone counts.
        counted = law.outer_layer + 1 if folds else 1
        lowered[-1 - counted : -1] = min(1.5, law.shape) * (1 - counted / 10.5)
    return lowered
