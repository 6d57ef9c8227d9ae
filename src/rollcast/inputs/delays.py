"""On revised data, how much of each series had been published when a forecast was made."""

from dataclasses import dataclass

from rollcast.data.frequencies import months_a_period


@dataclass(frozen=True)
class Delays:
    """Rows and months count from the start of the data. `as_of` is in months after the origin."""

    frequency: str
    stated: dict[str, int]  # each in the series' own periods
    own_months: dict[str, int]  # the length of those, for series that are finer than the study

    def months_out(self, name: str, origin: int, as_of: int) -> int:
        period = months_a_period(self.frequency)
        if name not in self.stated and name not in self.own_months:
            return (origin + 1) * period  # which is what an origin means
        now, step = (origin + 1) * period + as_of, self.own_months.get(name, period)
        return max(now // step - self.stated.get(name, 0), 0) * step

    def rows_out(self, name: str, origin: int, as_of: int) -> int:
        return self.months_out(name, origin, as_of) // months_a_period(self.frequency)
