import numpy as np
import pytest

from rollcast.evaluation.convergence import diagnose
from rollcast.models.base import Forecast


def diagnosed(means, trace=None, was_driven=True):
    traces = {"x": means if trace is None else trace}
    forecast = Forecast.univariate(means[..., None], means[..., None], 1.0, traces=traces)
    return diagnose(forecast, ["y"], was_driven)


def test_rhat_sees_chains_that_differ_in_spread_alone_but_flags_nothing(rng):
    trace = rng.normal(size=(4, 500)) * np.array([[1], [1], [1], [5]])
    found = diagnosed(rng.normal(size=(4, 500)), trace)
    assert (found["rhat_of"], found["problems"]) == ("x", "") and found["rhat"] > 1.1


def test_ess_of_resampled_particles_counts_the_particles(rng):
    def resampled():
        return rng.choice(rng.normal(size=25), 500)

    sizes = [diagnosed(np.array([resampled() for _ in range(4)]))["ess"] for _ in range(60)]
    assert np.median(sizes) == pytest.approx(100, rel=0.5)


def test_chains_that_the_driver_did_not_run_are_flagged_if_they_disagree(rng):
    means = rng.normal(size=(4, 500))
    assert diagnosed(means, was_driven=False)["problems"] == ""
    assert "unreliable" in diagnosed(means + np.arange(4)[:, None], was_driven=False)["problems"]
