"""Which fits share a job. That follows from the plan alone, so every job agrees on it."""

import math

from rollcast.planning.plan import Fit, Plan

# Snakemake's cost for each job grows with their number. Past this, quick fits share one by default.
MOST_JOBS, BRIEF_MINUTES = 2000, 0.05


class Batches:
    def __init__(self, plan: Plan, minutes: float | None) -> None:
        usual = BRIEF_MINUTES if len(plan.fits) > MOST_JOBS else 0
        self.plan, self.minutes = plan, usual if minutes is None else minutes

    def of(self, model: str) -> list[list[Fit]]:
        fits = list(self.plan.fits_by_model[model].values())
        count = math.ceil(len(fits) * self.plan.models[model].seconds / (60 * self.minutes))
        return [fits[number::count] for number in range(min(count, len(fits)))]

    def outputs(self, fits: list[Fit]) -> list[str]:
        """Of the jobs that make these fits, within the study's folder."""
        if not self.minutes:
            return [fit.path for fit in fits]
        wanted = set(fits)
        return [
            f"batches/{model}/{number}.done"
            for model in self.plan.models
            for number, batch in enumerate(self.of(model))
            if not wanted.isdisjoint(batch)
        ]

    def reservation(self, model: str) -> int:
        """Minutes for one job: thrice the guess, and time to compile."""
        return 5 + math.ceil(3 * max(self.plan.models[model].seconds / 60, self.minutes))
