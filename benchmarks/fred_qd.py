"""The tables of docs/fred-qd.md."""

from benchmarks.support import QUARTERLY, data_file, run_study, shipped_study


def _table(name: str, **changes):
    study = shipped_study(name) | changes
    del study["data"]["fred_qd"]
    study["data"]["path"] = str(data_file(QUARTERLY))
    run = run_study(study)

    scores, fits = run.table("scores"), run.table("convergence")
    flagged = fits[fits["problems"].fillna("") != ""]["model"].value_counts()
    rmse = scores.pivot(index=["variable", "model"], columns="horizon", values="rmse")
    for (variable, model), rows in scores.groupby(["variable", "model"]):
        ratios = {
            f"RMSE over {baseline}'s": ", ".join(
                f"{ratio:.2f}" for ratio in rmse.loc[variable, model] / rmse.loc[variable, baseline]
            )
            for baseline in study["baseline"]
        }
        crps = {"CRPS, all h": f"{rows['crps'].mean():.3f}", "flagged": flagged.get(model, 0)}
        yield {"": variable, "model": model, **ratios, **crps}


def to_2010():
    return _table("fred-qd")


def from_2019():
    return _table("fred-qd-latest", origins={"first": "2019Q4"}, subsamples={})
