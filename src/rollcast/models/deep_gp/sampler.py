"""The deep GP's sampler: sequential Monte Carlo (Del Moral, Doucet and Jasra 2006).

No Markov chain crosses between this posterior's modes often enough to weigh them. So a *chain*
here is a population of particles, which weighs them by their evidence:

1. Part the particles into two strata, flat and short, by the length scales that the window travels.
   Draw each from an easy law near its prior (start.py).
2. In each stratum, raise the likelihood's power as far as keeps the weights nearly even.
3. Resample. Update each particle's inflations (noise.py), then take Metropolis steps (moves.py).
4. Go back to 2 until the power is 1. The weights now estimate the stratum's evidence.
5. Pool the strata by those weights. The draws are one more step 3 from the pool, with no border.

To advance is to do 1 to 4 with as many particles again, and add them to the pool. A population
that missed the best mode then counts for little.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.errors import InputError
from rollcast.models.deep_gp import FEWEST_PARTICLES, TRUSTED_PARTICLES, DeepGp
from rollcast.models.deep_gp.particles import (
    Particles,
    Population,
    Scratch,
    joined,
    new_scratch,
    offspring,
    resample,
)
from rollcast.models.deep_gp.posterior import Posterior, new_posterior
from rollcast.models.deep_gp.start import first_population, log_base, strata
from rollcast.models.scales import ends_in_outlier
from rollcast.models.window import Window

LONG_WINDOW = 300  # periods
# A last value that is far out may be noise, or a warp's rare turn that few particles would miss.
PARTICLES_AFTER_A_SHOCK = 160
FADING = 1.2  # the tilt falls as 1 - power^FADING
KEPT_SHARE = 0.9  # a stage goes as far as leaves this effective share of the particles
STRIDES = np.geomspace(1, 1e-6, 64)  # that a stage can take, as shares of the way that is left


def centre_and_unit(model: DeepGp, y: Floats) -> tuple[float, float]:
    """The centre is the prior mean, which an outlier must not move. The unit cancels with tau."""
    y = y[~np.isnan(y)]
    return float(y.mean() if model.tails == "normal" else np.median(y)), float(y.std(ddof=1))


def posterior_of(model: DeepGp, y: Floats) -> Posterior:
    centre, unit = centre_and_unit(model, y)
    return new_posterior(
        y=(y - centre) / unit,
        kernel=model.kernel,
        is_monotone=model.warp == "monotone",
        dof=np.inf if model.tails == "normal" else model.noise_dof,
        shape=model.prior_shape,
        rates=np.array([*model.theta_rates, model.noise_rate]),
    )


class SmcChain:
    def __init__(self, model: DeepGp, window: Window, rng: Generator) -> None:
        self.model, self.posterior, self.rng = model, posterior_of(model, window.y), rng
        self.first_period = np.array(window.data.index[0].ordinal)
        self.is_known, self.follows_a_shock = ~np.isnan(window.y), ends_in_outlier(window.y)
        self.pool: list[Population] = []
        self.size = 0

    def advance(self) -> None:
        posterior, model, rng = self.posterior, self.model, self.rng
        scratch = new_scratch(posterior)
        self._add_particles(scratch)
        while self.size < TRUSTED_PARTICLES and self.can_advance():
            self._add_particles(scratch)
        pooled = joined([population.particles for population in self.pool])
        log_weights = np.concatenate([population.log_weights for population in self.pool])
        # Shuffled, since the pool is in order of stratum, which would look like a drifting chain.
        parents = rng.permutation(resample(log_weights, model.draws, rng))
        self.drawn = offspring(posterior, scratch, pooled, parents, model.steps, rng)

    def _add_particles(self, scratch: Scratch) -> None:
        posterior, model, rng = self.posterior, self.model, self.rng
        more = min(self.size, model.max_particles - self.size) if self.size else self._first()
        for law, size in strata(posterior, model, more):
            if first := first_population(law, scratch, model, size, rng):
                particles, log_weights = _anneal(law, scratch, first, model.steps, rng)
                # Each round estimates the same evidence, and counts as its size.
                self.pool.append(Population(particles, log_weights + np.log(more)))
        if not self.pool:
            raise InputError(
                "these priors leave no room to start. Lower theta_rates or noise_rate."
            )
        self.size += more

    def _first(self) -> int:
        """Particles to start with. Stages multiply as the root of the window's length, so a long
        window starts with fewer, unless there is a warp to find. They still double if need be."""
        particles, share = self.model.particles, np.sqrt(LONG_WINDOW / self.posterior.periods)
        if self.model.layers > 1 and self.follows_a_shock:
            return max(particles, min(PARTICLES_AFTER_A_SHOCK, self.model.max_particles))
        if self.model.layers > 1:
            return particles
        return min(particles, max(int(share * particles), TRUSTED_PARTICLES))

    def can_advance(self) -> bool:
        return self.size + FEWEST_PARTICLES <= self.model.max_particles

    def draws(self) -> dict[str, np.ndarray]:
        return self.drawn._asdict() | {"first_period": self.first_period, "is_known": self.is_known}


def _anneal(
    law: Posterior, scratch: Scratch, first: Population, steps: int, rng: Generator
) -> Population:
    """From the law at power 0 to its stratum of the posterior."""
    (particles, log_weights), power = first, 0.0
    size = log_weights.size
    while True:
        power, log_gains = _next_stage(law, particles, power)
        log_weights = log_weights + log_gains
        if power == 1:
            return Population(particles, log_weights)
        stage = law._replace(power=power, tilt=_tilt(law, power))
        parents = resample(log_weights, size, rng)
        particles = offspring(stage, scratch, particles, parents, steps, rng)
        log_weights = np.full(size, np.logaddexp.reduce(log_weights) - np.log(size))


def _tilt(law: Posterior, power: Any) -> Any:
    return law.tilt * (1 - power**FADING)


def _next_stage(law: Posterior, particles: Particles, power: float) -> tuple[float, Floats]:
    """Its power, and what each particle's log weight gains on the way there."""
    powers = 1 - (1 - power) * (1 - STRIDES[:, None])
    log_ratio = particles.log_likelihood - log_base(law, particles.inflation)
    fading = _tilt(law, powers) - _tilt(law, power)
    log_gains = (powers - power) * log_ratio + fading * particles.roughness
    weights = np.exp(log_gains - log_gains.max(axis=1, keepdims=True))
    shares = weights.mean(axis=1) ** 2 / np.mean(weights**2, axis=1)
    longest = np.append(shares[:-1] >= KEPT_SHARE, True).argmax()
    return float(powers[longest, 0]), log_gains[longest]
