import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads

from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture(scope="session")
def real_data():
    """Published files, which are not ours to commit. docs/development.md lists them."""
    folder = os.environ.get("ROLLCAST_TEST_DATA")
    if not folder:
        pytest.skip("ROLLCAST_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def gnp(real_data):
    from rollcast.data.panel import read_panel
    from rollcast.data.transforms import transformed

    levels = read_panel(real_data / "real_gnp.csv").values
    return transformed(levels, {"real_gnp": "growth"}).loc["1952Q2":, "real_gnp"]


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command line in this process, for commands that start no workflow."""
    from rollcast.cli import main

    def call(*arguments, code=0):
        monkeypatch.setattr("sys.argv", ["rollcast", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        printed = "".join(capsys.readouterr())
        assert exit.value.code == code, printed
        return printed

    return call
