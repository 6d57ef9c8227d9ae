"""Bands from the models with stochastic volatility, on series that strain their priors."""

import numpy as np
import pytest
from support import window_of

from rollcast.models.ar_sv import ArSv
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.tree_var import TreeVar

VARS = [BvarSv(), TreeVar()]
every_model = pytest.mark.parametrize("model", [ArSv(), *VARS], ids=lambda model: model.type)
every_var = pytest.mark.parametrize("model", VARS, ids=lambda model: model.type)


def centre_and_sd(model, columns, rng):
    """Of the first series' next value: the median, and the sd that its 90% band suggests."""
    forecast = model.fit(window_of(np.column_stack(columns), ["a"]), 4, rng)
    assert np.isfinite([forecast.value, forecast.scale]).all() and not forecast.warnings
    low, median, high = np.quantile(forecast.value[..., 0, 0], [0.05, 0.5, 0.95])
    return median, (high - low) / 3.29


@every_model
@pytest.mark.parametrize("held", [25, 100])
@pytest.mark.parametrize("as_changes", [False, True], ids=["level", "changes"])
def test_a_pegged_rate_may_move_again(model, held, as_changes, rng):
    changes = np.append(0.25 * rng.integers(-2, 3, 50), np.zeros(held))
    y = changes if as_changes else 3 + changes.cumsum()
    centre, sd = centre_and_sd(model, [y], rng)
    assert centre == pytest.approx(y[-1], abs=0.1) and 0.05 < sd < 0.4


@every_model
@pytest.mark.parametrize("spike", [50, 1e6])
def test_a_lone_spike_is_forgotten(model, spike, rng):
    y, other = rng.normal(size=(2, 120))
    y[60] = spike
    centre, sd = centre_and_sd(model, [y, other], rng)
    assert abs(centre) < 0.7 and 0.7 < sd < 1.6


@every_model
def test_small_moves_in_a_huge_level(model, rng):
    centre, sd = centre_and_sd(model, 1e12 + 1e3 * rng.normal(size=(2, 100)), rng)
    assert abs(centre - 1e12) < 700 and 700 < sd < 1400


@pytest.mark.parametrize("model", [ArSv(), BvarSv()], ids=lambda model: model.type)
def test_an_exact_trend_goes_on(model, rng):
    centre, sd = centre_and_sd(model, [np.arange(80) / 10], rng)
    assert centre == pytest.approx(8, abs=0.001) and sd < 0.001


@every_var
def test_a_target_that_another_series_predicts_has_a_narrow_band(model, rng):
    x = np.append(rng.normal(size=200), 0.5)
    centre, sd = centre_and_sd(model, [rng.normal(x[:-1], 0.05), x[1:]], rng)
    assert centre == pytest.approx(0.5, abs=0.1)
    assert 0.04 < sd < (0.065 if model.type == "bvar_sv" else 0.11)  # steps only approach a line


def test_so_has_one_that_no_line_predicts(rng):
    x = np.append(rng.normal(size=200), -0.5)
    centre, sd = centre_and_sd(TreeVar(), [rng.normal(np.abs(x[:-1]), 0.05), x[1:]], rng)
    assert centre == pytest.approx(0.5, abs=0.1) and 0.04 < sd < 0.11


@every_var
def test_a_constant_predictor_is_idle(model, rng):
    y, other = rng.normal(size=(2, 40))
    short = model.model_copy(update={"warmup": 5, "draws": 10})
    without, with_it = (
        short.fit(window_of(np.column_stack(columns), ["a"]), 2, np.random.default_rng(1))
        for columns in ([y, other], [y, np.zeros(40), other])
    )
    assert np.array_equal(without.value, with_it.value)
    if model.type == "tree_var":
        assert (with_it.tables["pip"].query("predictor == 'b'")["pip"] == 0).all()
