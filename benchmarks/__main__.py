"""Run the named benchmarks, or all of them, and print their tables."""

import os
import sys
from importlib import import_module

from rollcast.workflow.threads import ONE_THREAD

os.environ.update(ONE_THREAD)  # before NumPy loads

import pandas as pd

from benchmarks.support import Unavailable

BENCHMARKS = {
    "trees": "trees:speed",
    "volatility": "volatility:speed_and_agreement",
    "var": "var:fits",
    "deep_gp": "deep_gp:speed",
    "bart_agreement": "trees:agreement",
    "bvar_agreement": "var:agreement",
    "friedman": "trees:friedman",
    "accuracy": "accuracy:beside_the_bank",
    "seeds": "seeds:two_seeds",
    "long_runs": "seeds:long_runs",
    "fred_qd": "fred_qd:to_2010",
    "fred_qd_latest": "fred_qd:from_2019",
    "deep_gp_seeds": "deep_gp:seeds",
    "deep_gp_long_runs": "deep_gp:long_runs",
    "deep_gp_warps": "deep_gp:warps",
    "conjugate": "conjugate:beside_the_bank",
    "conjugate_panel": "conjugate:large_panel",
    "conjugate_gaps": "conjugate:panel_with_gaps",
    "scenarios": "scenarios:speed",
    "scenario_agreement": "scenarios:agreement",
    "nowcast_record": "nowcast:real_time",
    "nowcast": "nowcast:beside_statsmodels",
    "evidence": "evidence:level_and_power",
    "arima": "arima:beside_statsforecast",
    "inflation": "univariate:inflation",
    "floor": "univariate:floor",
    "ar_sv_defaults": "ar_sv_defaults:compare",
    "sizes": "sizes:models",
    "countries": "sizes:countries",
    "compilation": "sizes:compilation",
    "reading": "reading:speed",
    "phases": "phases:growth",
    "engine": "pipeline:engine",
    "stages": "pipeline:stages",
    "statsforecast": "pipeline:beside_statsforecast",
    "statsforecast_arima": "pipeline:with_arima",
}


def main():
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"No benchmark is named {unknown.pop()}. Choose from {', '.join(BENCHMARKS)}.")
    for name in sys.argv[1:] or BENCHMARKS:
        module, function = BENCHMARKS[name].split(":")
        print(f"\n## {name}\n", flush=True)
        try:
            rows = list(getattr(import_module(f"benchmarks.{module}"), function)())
            print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=".3g"), flush=True)
        except Unavailable as reason:
            print(f"Skipped: {reason}")


if __name__ == "__main__":  # some benchmarks start new interpreters, which import this
    main()
