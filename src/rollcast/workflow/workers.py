"""Warm worker processes. Starting Python costs more than most fits do.

Each worker is a pool of its own, so that one that dies takes no other job with it.
"""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from rollcast.workflow.threads import ONE_THREAD

Job = Callable[..., Any]


class Workers:
    def __init__(self) -> None:
        # loky replaces a worker that has grown by 300 MB, as loading the kernels makes it do.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        self._idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()
        self._all: list[ProcessPoolExecutor] = []
        self.closed = False

    def start(self, count: int, load: Job) -> None:
        """Have that many, and let the new ones `load` their code while the caller goes on."""
        while len(self._all) < count:
            worker = self._new_worker()
            worker.submit(load)
            self._idle.put(worker)

    def call(self, function: Job, *arguments: Any) -> Any:
        try:
            return self._call(function, arguments)
        except BrokenProcessPool:  # killed from outside, perhaps: one more try on a new worker
            return self._call(function, arguments)

    def map(self, function: Job, tasks: Iterable[tuple[Any, ...]], cores: int) -> list[Any]:
        with ThreadPoolExecutor(cores) as threads:
            return list(threads.map(lambda arguments: self.call(function, *arguments), tasks))

    def close(self) -> None:
        self.closed = True
        for worker in self._all:
            worker.shutdown(kill_workers=True)

    def _call(self, function: Job, arguments: tuple[Any, ...]) -> Any:
        if self.closed:
            raise InterruptedError("the run was stopped")
        try:
            worker = self._idle.get_nowait()
        except Empty:
            worker = self._new_worker()
        future = worker.submit(_in_folder, Path.cwd(), function, arguments)
        if not isinstance(error := future.exception(), BrokenProcessPool):
            self._idle.put(worker)
        if error and not isinstance(error, Exception):  # it would end the job's thread unseen
            raise RuntimeError(f"it raised {error!r}") from error
        return future.result()

    def _new_worker(self) -> ProcessPoolExecutor:
        worker = ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),), env=ONE_THREAD)
        self._all.append(worker)
        return worker


@cache
def shared_workers() -> Workers:
    """This process's. The command starts them before Snakemake reads the rules that use them."""
    return Workers()


def _in_folder(folder: Path, function: Job, arguments: tuple[Any, ...]) -> Any:
    os.chdir(folder)  # which Snakemake may have changed since the worker started
    return function(*arguments)


def _start(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
