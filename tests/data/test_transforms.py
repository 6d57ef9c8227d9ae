import numpy as np
import pandas as pd
import pytest
from support import made_up_data

from rollcast.data.levels import extend_levels
from rollcast.data.transforms import TRANSFORMS, periods_lost, resolve_transform, transformed


def test_freds_codes_match_their_definitions():
    x = made_up_data()[["gdp"]]
    logs = np.log(x)
    definitions = [x, x.diff(), x.diff().diff(), logs, 100 * logs.diff(), 100 * logs.diff().diff()]
    for code, expected in enumerate([*definitions, 100 * x.pct_change().diff()], start=1):
        found = transformed(x, {"gdp": resolve_transform("fred", str(code))})
        pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("how", TRANSFORMS)
def test_every_transform_can_be_undone(how):
    raw = made_up_data()
    values = transformed(raw, {"gdp": how})["gdp"].to_numpy()
    assert np.isnan(values).sum() == periods_lost(how, raw.index)
    levels = extend_levels(raw["gdp"].to_numpy()[:10], values[10:], how, 4)
    assert levels == pytest.approx(raw["gdp"].to_numpy())
