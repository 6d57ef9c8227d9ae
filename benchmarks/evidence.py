"""The level and the power of the tests of equal accuracy, by simulation."""

import numpy as np
from scipy.signal import lfilter

from rollcast.evaluation import evidence

SAMPLES = 3000
SIZES = [(40, 1), (40, 4), (40, 8), (40, 12), (80, 8), (80, 12), (150, 1), (150, 12)]
GAP = 3  # by which one model is worse, in true standard errors of its mean loss difference


def overlapping(rng, size, horizon, models):
    """Sums of `horizon` independent normals, as (sample, origin, model), with variance 1."""
    shocks = rng.normal(size=(SAMPLES, size + horizon, models))
    return lfilter(np.ones(horizon) / horizon**0.5, 1, shocks, axis=1)[:, horizon:]


def rates(losses, horizon):
    """How often each test rejects, and how often the set rules out any model and the first."""
    differences = losses[..., 0] - losses[..., 1]
    found = {"DM": [evidence.diebold_mariano(d, horizon)[1] < 0.05 for d in differences]}
    largest = np.array([np.abs(evidence.fluctuation(d, horizon)) for d in differences])
    largest = np.fmax.reduce(largest, axis=1)
    found["GR"] = np.where(np.isnan(largest), np.nan, largest > evidence.FLUCTUATION_LIMIT)
    for models in (2, 7):
        out = np.array([evidence.confidence_set(x[:, :models], horizon) < 0.1 for x in losses])
        found |= {f"any of {models}": out.any(axis=1), f"first of {models}": out[:, 0]}
    return {name: 100 * np.mean(cases) for name, cases in found.items()}


def level_and_power():
    rng = np.random.default_rng(1)
    for size, horizon in SIZES:
        errors = overlapping(rng, size, horizon, 7)
        gap = GAP * (errors[..., 0] - errors[..., 1]).mean(axis=1).std()
        cases = {
            "equal, normal losses": errors,
            "equal, squared errors": errors**2,
            "equal, no overlap": overlapping(rng, size, 1, 7),
            "one is worse": errors + gap * np.eye(7)[0],
            "the second is better": errors - gap * np.eye(7)[1],
        }
        for case, losses in cases.items():
            yield {"case": case, "origins": size, "horizon": horizon} | rates(losses, horizon)
        nested = [
            evidence.clark_west(e[:, 0], e[:, 0] - 0.2 * e[:, 1], horizon)[1] < 0.05 for e in errors
        ]
        yield {"case": "nested", "origins": size, "horizon": horizon, "CW": 100 * np.mean(nested)}
