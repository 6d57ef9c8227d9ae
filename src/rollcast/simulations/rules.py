"""What the simulations' rules hand to a worker, which alone imports the models."""

from pathlib import Path

lazy from rollcast.simulations import jobs, summary


def run_case(name: str, path: Path) -> None:
    jobs.run_case(name, path)


def summarise(files: list[Path], folder: Path) -> None:
    summary.summarise(files, folder)
