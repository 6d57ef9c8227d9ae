"""Whether a default fit of `ar_sv` or a VAR gives the model's answer, or the seed's."""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.support import (
    Fit,
    fred_qd_study,
    gdp_growth,
    seven_series_study,
    timed_fit,
)
from rollcast.models.ar_sv import ArSv
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.gp_var import GpVar
from rollcast.models.precision import centre_and_spread
from rollcast.models.tree_var import TreeVar
from rollcast.models.window import Window

MODELS = {
    "ar_sv": ArSv(lags=4),
    "bvar": BvarSv(),
    "gp_var": GpVar(),
    "bart": TreeVar(split_prior="uniform"),
    "dart": TreeVar(split_prior="dart"),
    "minnesota": TreeVar(),
}
HORIZONS = {"seven series": 8, "FRED-QD": 4, "US GDP": 12, "UK GDP": 12}


def _study(name: str) -> Window:
    if name.endswith("GDP"):
        return Window(gdp_growth()[name[:2]].to_frame("GDP"), ("GDP",))
    return seven_series_study() if name == "seven series" else fred_qd_study()


def _fit(study: str, model, origin, seed: int, targets=None) -> Fit:
    whole = _study(study)
    window = Window(whole.data.loc[:origin], targets or whole.targets)
    return timed_fit(model, window, HORIZONS[study], [seed, pd.Period(origin).ordinal])


def _gaps(fit: Fit, other: Fit) -> np.ndarray:
    """Of the centres and of the spreads, (2, target, horizon), in predictive sds."""
    ours, theirs = (
        np.mean(centre_and_spread(each.forecast.location, each.forecast.scale), axis=(1, 2))
        for each in (fit, other)
    )
    return (ours - theirs) / theirs[1]


def _two_seeds(study: str, label: str, first: str, last: str, every: int):
    """Two seeds differ by sqrt(2) Monte Carlo errors."""
    model, targets = MODELS[label], _study(study).targets
    groups = [targets] if model.is_multivariate else [(target,) for target in targets]
    origins = pd.period_range(first, last, freq="Q")[::every]
    pairs = [
        [_fit(study, model, origin, seed, group) for seed in (1, 2)]
        for origin, group in product(origins, groups)
    ]
    squares = np.concatenate([_gaps(*pair) ** 2 / 2 for pair in pairs], axis=1)
    squares = squares.reshape(2, len(origins), len(targets), -1).mean(axis=1)
    fits = [fit for pair in pairs for fit in pair]
    return {
        "study": study,
        "model": label,
        "origins": len(origins),
        "flagged": f"{sum(bool(fit.forecast.warnings) for fit in fits)} of {len(fits)}",
        "rms error of the centre": np.sqrt(squares[0].mean()),
        "of the spread": np.sqrt(squares[1].mean()),
        "worst target and horizon": np.sqrt(squares.max()),
        "s a fit": np.mean([fit.seconds for fit in fits]),
    }


def two_seeds():
    """The trees take most of the time, so they are fitted at fewer origins."""
    for study in ("US GDP", "UK GDP"):
        yield _two_seeds(study, "ar_sv", "1984Q4", "2024Q4", every=4)
    for label, every in [("ar_sv", 4), ("bvar", 2), ("gp_var", 8), ("minnesota", 8)]:
        yield _two_seeds("seven series", label, "1994Q4", "2017Q4", every)
    for label, every in [("ar_sv", 2), ("bvar", 4), ("bart", 7), ("minnesota", 7), ("dart", 14)]:
        yield _two_seeds("FRED-QD", label, "2001Q4", "2010Q4", every)


def long_runs():
    """Gaps from a run twenty times as long: the default's, and one that is stopped too early."""
    cases = [("US GDP", "ar_sv", "2008Q4"), *product(["US GDP", "UK GDP"], ["ar_sv"], ["2020Q2"])]
    cases += product(["seven series"], ["bvar"], ["2001Q4", "2008Q4", "2020Q2", "2024Q4"])
    cases += [("FRED-QD", "bvar", "2008Q4")]
    cases += product(["seven series"], ["gp_var", "minnesota"], ["2008Q4"])
    for study, label, origin in cases:
        model = MODELS[label]
        default = _fit(study, model, origin, 1)
        row = {"study": study, "model": label, "origin": origin, "sweeps": default.sweeps}
        if default.forecast.warnings:  # it makes no claim to agree, and the long run takes hours
            yield row | {"flagged": True}
            continue
        effort = {"warmup": 5 * default.sweeps, "draws": 1000, "thin": 15 * default.sweeps // 1000}
        long = _fit(study, model.model_copy(update=effort), origin, 2)
        hasty = _fit(study, model.model_copy(update={"max_sweeps": 24}), origin, 1)
        gaps = _gaps(default, long)
        yield row | {
            "flagged": False,
            "rms gap": np.sqrt(np.mean(gaps**2)),
            "largest": np.abs(gaps).max(),
            "largest after 24 sweeps": np.abs(_gaps(hasty, long)).max(),
            "then flagged": bool(hasty.forecast.warnings),
        }
