import numpy as np
import pandas as pd
import pytest

from rollcast.data.transforms import TRANSFORMS, transformed
from rollcast.models.gaps import NOT_LINEAR
from rollcast.models.window import Window


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_gap_leaves_free_the_missing_levels_and_nothing_else(transform, rng):
    periods = pd.period_range("2000Q1", periods=40, freq="Q")
    for _ in range(20):
        whole = pd.DataFrame({"x": np.exp(rng.normal(0, 0.1, 40).cumsum())}, periods)
        published = whole.mask(rng.random((40, 1)) < 0.15)
        truth, data = (transformed(raw, {"x": transform})[4:] for raw in (whole, published))
        window = Window(data, ("x",), published=published, transforms={"x": transform})
        for rows, guess, directions in window.gaps.values():
            miss = truth["x"].to_numpy()[rows] - guess
            unknowns, _, rank, _ = np.linalg.lstsq(directions, miss)
            assert directions @ unknowns == pytest.approx(miss, abs=1e-8)
            assert rank == unknowns.size
            assert transform in NOT_LINEAR or rank <= published["x"].isna().sum()
