"""What the simulations' rules hand to a worker, which alone imports the models."""

from pathlib import Path


def run_case(name: str, path: Path) -> None:
    from rollcast.simulations import jobs

    jobs.run_case(name, path)


def summarise(files: list[Path], folder: Path) -> None:
    from rollcast.simulations import summary

    summary.summarise(files, folder)
