"""One small study from a file to an archive. `make test-versions` runs it at each end."""

import pandas as pd
import pytest
from support import made_up_data, rollcast


@pytest.mark.slow
def test_a_new_users_first_study(tmp_path):
    made_up_data(40).to_csv(tmp_path / "mine.csv")
    rollcast("init", "mine.csv", cwd=tmp_path)
    study = tmp_path / "mine.yaml"
    text = study.read_text().replace("# arima:", "arima:").replace("first: 2004Q4", "first: 2008Q3")
    study.write_text(text)
    printed = rollcast("run", study, "--cores", 1, cwd=tmp_path)
    printed += rollcast("brief", "mine", "--output", "brief", cwd=tmp_path)
    printed += rollcast("export", "mine", "mine.zip", cwd=tmp_path)
    printed += rollcast("verify", "results", "--refit", 3, cwd=tmp_path)
    assert "3 refits agree" in printed and "Warning" not in printed

    scores = pd.read_csv(tmp_path / "results/mine/latest/scores.csv").query("horizon == 1")
    assert {"ar_sv", "ucsv", "bvar", "arima", "conjugate", "pool"} <= set(scores["model"])
    assert (scores["n"] == 5).all() and scores["crps"].between(0.5, 8).all()
    assert (tmp_path / "brief/brief.xlsx").exists()
