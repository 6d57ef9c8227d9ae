"""Progress of the fits, with an estimate of the time left."""

import time
from collections import Counter
from datetime import timedelta
from threading import Lock

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LOG_EVERY = 15  # seconds between lines, where there is no terminal to draw a bar on
Kind = tuple[str, str]  # a study, and a model in it


class FitProgress:
    """Models differ a thousandfold in cost, so the time left is estimated model by model."""

    def __init__(
        self, console: Console, pending: Counter[Kind], guesses: dict[Kind, float], cores: int
    ) -> None:
        self.console, self.pending, self.guesses, self.cores = console, pending, guesses, cores
        self.done: Counter[Kind] = Counter()
        self.seconds: dict[Kind, list[float]] = {}
        self.lock, self.shown = Lock(), time.monotonic()
        self.interval = 0.1 if console.is_terminal else LOG_EVERY
        self.bar = Progress(
            BarColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task("fitting", total=pending.total())
        self.bar.start()

    def advance(self, model: Kind, seconds: float) -> None:
        with self.lock:
            self.done[model] += 1
            self.seconds.setdefault(model, []).append(seconds)
            finished = self.done.total() >= self.pending.total()
            if finished or time.monotonic() > self.shown + self.interval:
                self.shown = time.monotonic()
                text = "Scoring, and writing the report." if finished else self._describe()
                self.bar.update(self.task, completed=self.done.total(), description=text)
                if not self.console.is_terminal:
                    self.console.print(text)

    def stop(self) -> None:
        self.bar.live.stop()

    def typical(self) -> dict[Kind, float]:
        """Seconds a fit, lately: a worker's first fit of a model also loads its code."""
        recent = {
            model: times[max(len(times) // 2, len(times) - 20) :]
            for model, times in self.seconds.items()
        }
        return {model: sum(times) / len(times) for model, times in recent.items()}

    def _describe(self) -> str:
        each = self.guesses | self.typical()
        left = sum(n * each[model] for model, n in (self.pending - self.done).items())
        remaining = timedelta(seconds=round(left / self.cores))
        return f"{self.done.total()} of {self.pending.total()} fits, about {remaining} left"
