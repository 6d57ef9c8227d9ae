"""Progress of the fits, with an estimate of the time left."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Lock, Thread

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LOG_EVERY = 15  # seconds between lines, where there is no terminal to draw a bar on
SLOW_SECONDS, SLOW_RATIO = 60, 10  # a fit is named after that long, and that many times the usual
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
        self.started: dict[str, tuple[Kind, float]] = {}  # of each fit under way, by its name
        self.stopped = Event()
        Thread(target=self._name_slow_fits, daemon=True).start()

    @contextmanager
    def under_way(self, model: Kind, name: str, effort: float) -> Iterator[None]:
        """`effort` is its cost over that of the model's usual fit."""
        self.started[name] = model, time.monotonic()
        try:
            yield
        finally:
            _, started = self.started.pop(name)
        self._advance(model, (time.monotonic() - started) / effort)

    def describe_under_way(self) -> list[str]:
        now = time.monotonic()
        return [
            f"{name}, for {timedelta(seconds=round(now - started))}"
            for name, (_, started) in self.started.copy().items()
        ]

    def _name_slow_fits(self) -> None:
        """A model that hangs would otherwise stall the run without a word."""
        named = set()
        while not self.stopped.wait(SLOW_SECONDS / 4):
            with self.lock:
                usual = self.guesses | self.typical()
            for name, (model, started) in self.started.copy().items():
                seconds = time.monotonic() - started
                if name not in named and seconds > max(SLOW_SECONDS, SLOW_RATIO * usual[model]):
                    self.console.print(f"{name} is still running after {seconds:.0f} s.")
                    named.add(name)

    def _advance(self, model: Kind, seconds: float) -> None:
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
        self.stopped.set()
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
