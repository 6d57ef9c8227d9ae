"""Progress of the fits, with an estimate of the time left."""

import time
from collections import Counter
from datetime import timedelta
from threading import Lock

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LOG_EVERY = 15  # seconds between lines, where there is no terminal to draw a bar on


class FitProgress:
    """Models differ a thousandfold in cost, so the time left is estimated model by model."""

    def __init__(self, console: Console, pending: Counter[str], cores: int) -> None:
        self.console, self.pending, self.cores = console, pending, cores
        self.done: Counter[str] = Counter()
        self.seconds: dict[str, list[float]] = {}
        self.lock, self.logged = Lock(), time.monotonic()
        self.bar = Progress(
            BarColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task("fitting", total=pending.total())
        self.bar.start()

    def advance(self, model: str, seconds: float) -> None:
        with self.lock:
            self.done[model] += 1
            self.seconds.setdefault(model, []).append(seconds)
            finished = self.done.total() >= self.pending.total()
            text = "scoring and drawing figures" if finished else self._describe()
            self.bar.update(self.task, advance=1, description=text)
            if not self.console.is_terminal and time.monotonic() > self.logged + LOG_EVERY:
                self.logged = time.monotonic()
                self.console.print(text)

    def stop(self) -> None:
        self.bar.live.stop()

    def _describe(self) -> str:
        # The recent half, since a worker's first fit of a model also loads its code.
        recent = {
            model: times[max(len(times) // 2, len(times) - 20) :]
            for model, times in self.seconds.items()
        }
        each = {model: sum(times) / len(times) for model, times in recent.items()}
        typical = sum(each.values()) / len(each)
        left = sum(n * each.get(model, typical) for model, n in (self.pending - self.done).items())
        remaining = timedelta(seconds=round(left / self.cores))
        return f"{self.done.total()} of {self.pending.total()} fits, about {remaining} left"
