#!/usr/bin/env bash
# Install the package at one end of its dependencies' range, and test what is installed.
# Usage: tests/at-one-end.sh lowest-direct|highest [arguments for pytest]
set -euo pipefail
cd "$(dirname "$0")/.."
resolution=$1
shift
uv=${UV:-.uv/bin/uv}
environment=$(mktemp -d)
trap 'rm -rf "$environment"' EXIT

"$uv" venv --quiet "$environment"
# The lowest release that has a wheel for this Python, since an older one would have to be compiled.
compiled=(matplotlib numba numpy pandas psutil pyarrow python-calamine scipy statsmodels)
"$uv" pip install --quiet --python "$environment" --resolution "$resolution" \
    "${compiled[@]/#/--only-binary=}" --requirement pyproject.toml
"$uv" pip install --quiet --python "$environment" --compile-bytecode . pytest hypothesis

# Between them, these reach every library: reading, samplers, a whole run, its brief and its audit.
[ $# -gt 0 ] || set -- tests/data/test_reading.py tests/study/test_study_files.py \
    tests/evaluation/test_pools.py tests/workflow/test_launch.py tests/test_every_library.py
echo "$("$environment/bin/python" --version), $resolution"
PYTHONPATH='' "$environment/bin/python" -m pytest -q -m 'not slurm' "$@"
