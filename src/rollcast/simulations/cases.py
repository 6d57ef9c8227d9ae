"""The simulations' jobs. The Snakefile imports this, so it imports nothing heavy."""

from functools import cache
from itertools import product
from typing import Any, NamedTuple

from rollcast.fingerprint import code_digest

PRIORS: dict[str, dict[str, Any]] = {
    "bart": {"split_prior": "uniform"},
    "dart": {"split_prior": "dart"},
    "minnesota": {"split_prior": "minnesota"},
    "minnesota_0.01": {"split_prior": "minnesota", "lambda2": 0.01},
    "minnesota_learned": {"split_prior": "minnesota", "lambda1": "learned", "lambda2": "learned"},
}
DESIGNS = [  # each experiment's sizes, priors and data seeds
    ("friedman", [10, 100, 1000], ["bart", "dart"], 10),
    ("a", [10, 20, 50, 100], list(PRIORS), 5),
    ("b", [10, 20], list(PRIORS), 5),
    ("b_decaying", [10], list(PRIORS), 5),
]


class Case(NamedTuple):
    experiment: str
    size: int  # predictors for Friedman's function, or else series
    prior: str
    seed: int


CASES = {
    "-".join(map(str, case)): Case(*case)
    for name, sizes, priors, seeds in DESIGNS
    for case in product([name], sizes, priors, range(seeds))
}


@cache
def case_files() -> list[str]:
    folder = f"_simulations/cases/{code_digest('rollcast.simulations.jobs')[:16]}"
    return [f"{folder}/{name}.parquet" for name in CASES]


def summary_file() -> str:
    return f"_simulations/{code_digest('rollcast.simulations.summary')[:16]}/inclusion.csv"
