"""The tables of docs/fred-qd.md. Fits are kept in results/, so a stopped run carries on."""

import json

from ruamel.yaml import YAML

import rollcast
from benchmarks.support import QUARTERLY, ROOT, data_file


def _table(name: str, **changes):
    study = YAML(typ="safe").load(ROOT / f"config/studies/{name}.yaml") | changes
    del study["data"]["fred_qd"]
    study["data"]["path"] = str(data_file(QUARTERLY))
    path = ROOT / f"results/{name}.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(study))
    run = rollcast.run(path, path.parent)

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
