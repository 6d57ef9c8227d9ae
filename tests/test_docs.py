"""The manual's examples, run as a reader would run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, made_up_data

from rollcast.planning.planner import plan_study

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\w+\.\w+)\n")


def wording(output):
    """Its lines, less their numbers, whose last digits differ between machines."""
    return {
        " ".join(re.sub(r"[-+]?\d+\.\d+~?|\d+%", "", line).split()) for line in output.splitlines()
    }


@pytest.mark.parametrize(
    ("page", "study"), [("tutorial", "us"), ("own-models", "forest"), ("python", "quick")]
)
def test_examples_run(page, study, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = ""
    for language, code in BLOCK.findall((ROOT / f"docs/{page}.md").read_text()):
        if language == "text":
            assert wording(code) <= wording(printed)
        elif name := FILE_NAME.match(code):
            (tmp_path / name[1]).write_text(code)
        elif program := {"python": [sys.executable, "-c"], "sh": ["sh", "-ec"]}.get(language):
            printed = subprocess.check_output(
                [*program, code], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
            )
    assert "Which model to trust" in (tmp_path / f"results/{study}/latest/report.html").read_text()


def test_the_example_study_plans(tmp_path):
    (tmp_path / "s.yaml").write_text(BLOCK.search((ROOT / "docs/studies.md").read_text())[2])
    assert "ar-lags_4" in plan_study(tmp_path / "s.yaml", tmp_path).plan.models


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_anywhere(source, tmp_path):
    def call(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    uv, package = ROOT / ".uv/bin/uv", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    call(uv, "venv", "--python", sys.executable, "env")
    call(uv, "pip", "install", "--python", "env", package)
    made_up_data()[["gdp"]].to_csv(tmp_path / "mine.csv")
    call("env/bin/rollcast", "init", "mine.csv")
    call("env/bin/rollcast", "run", "mine.yaml")
    call("env/bin/rollcast", "init", "gnp")
    assert "Which model to trust" in (tmp_path / "results/mine/latest/report.html").read_text()
