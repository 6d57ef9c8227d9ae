"""Which fits share a job. That follows from the plan and past runs, so every job agrees on it."""

import math

from rollcast.planning.plan import Fit, Plan

# Snakemake's cost for each job grows with their number. Past this, quick fits share one by default.
MOST_JOBS, BRIEF_MINUTES = 2000, 0.05
# `rollcast run` shares them in a smaller study too, since a job costs as much as a simple fit.
BRIEFEST_MINUTES = 0.005
CLUSTER_MINUTES = 10


class Batches:
    def __init__(
        self, plan: Plan, minutes: float | None, seconds: dict[str, float] | None = None
    ) -> None:
        """`seconds` is what one fit of each model takes, where that has been measured."""
        usual = BRIEF_MINUTES if len(plan.fits) > MOST_JOBS else 0
        self.plan, self.minutes = plan, usual if minutes is None else minutes
        self.seconds = {label: m.seconds for label, m in plan.models.items()} | (seconds or {})

    def of(self, model: str) -> list[list[Fit]]:
        fits = list(self.plan.fits_by_model[model].values())
        if not self.minutes:
            return [[fit] for fit in fits]
        count = max(1, math.ceil(len(fits) * self.seconds[model] / (60 * self.minutes)))
        return [fits[number::count] for number in range(min(count, len(fits)))]

    def outputs(self, fits: list[Fit], files_are_certain: bool = True) -> list[str]:
        """Of the jobs that make these fits, within the study's folder."""
        if files_are_certain and not self.minutes:
            return [fit.path for fit in fits]
        wanted = set(fits)
        return [
            batch_path(model, number)
            for model in self.plan.models
            for number, batch in enumerate(self.of(model))
            if not wanted.isdisjoint(batch)
        ]

    def reservation(self, model: str) -> int:
        """Minutes for one job: thrice the guess, and time to compile."""
        longest_fit = self.seconds[model] * self.plan.models[model].current_effort / 60
        return 5 + math.ceil(3 * (longest_fit + self.minutes))


def batch_path(model: str, number: int) -> str:
    """A finished batch's mark, which holds the seconds that each of its fits took."""
    return f"batches/{model}/{number}.done"
