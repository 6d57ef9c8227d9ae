BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test test-slow test-versions test-slurm check bench docs lock

run: $(READY)
	$(BIN)/rollcast run

test: $(READY)
	$(BIN)/pytest -q -n 2

test-slow: $(READY)
	$(BIN)/pytest -q -n 2 -m slow

test-versions: $(READY)
	tests/at-one-end.sh lowest-direct
	tests/at-one-end.sh highest

# As root, with Debian's slurmctld, slurmd, slurm-client and munge. The plugin stays out of the
# environment, where it would make every start of Snakemake wait for a controller.
test-slurm: $(READY)
	.uv/bin/uv pip install --quiet --python .venv --target .venv/slurm --no-deps \
		snakemake-executor-plugin-slurm snakemake-executor-plugin-slurm-jobstep
	PYTHONPATH=$(CURDIR)/.venv/slurm tests/one-node-slurm.sh $(BIN)/pytest -q -s -m slurm

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks

docs: $(READY)
	$(BIN)/rollcast schema > docs/study.schema.json
	$(BIN)/rollcast schema --markdown > docs/reference.md

lock: .uv/bin/uv
	.uv/bin/uv pip compile --quiet --universal --upgrade --no-header --no-annotate \
		--group dev pyproject.toml --output-file envs/requirements.lock

$(READY): envs/requirements.lock pyproject.toml | .uv/bin/uv
	.uv/bin/uv venv --quiet --allow-existing --python .uv/bin/python .venv
	.uv/bin/uv pip install --quiet --python .venv --compile-bytecode \
		--requirement envs/requirements.lock --editable .
	touch $@

.uv/bin/uv:
	python3 -m venv .uv
	.uv/bin/pip install --quiet uv
