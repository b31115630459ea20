BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
EXTRAS := all,dev$(shell nvidia-smi --list-gpus >/dev/null 2>&1 && echo ,gpu)

.PHONY: run test test-fast test-deployment check bench bench-deployment eval

run: $(INSTALLED)
	@exec $(BIN)/odel up

test: $(INSTALLED)
	$(PYTEST)

test-fast: $(INSTALLED)
	$(PYTEST) -m "not models and not slow"

test-deployment: $(INSTALLED)
	scripts/install.sh .venv $(EXTRAS),deployment-checks --editable
	$(BIN)/pytest tests/deployment -rsP

check: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/uv build --quiet

bench-deployment: $(INSTALLED)
	for script in replicas streams kills conversations; do $(BIN)/python -um benchmarks.deployment.$$script || exit; done
	for what in uploads turns markdown; do $(BIN)/python -um benchmarks.deployment.costs $$what || exit; done

# ARGS="--help" lists the options of these two. `make eval` needs `make run` in another terminal.
bench: $(INSTALLED)
	$(BIN)/python -um benchmarks.speed $(ARGS)

eval: $(INSTALLED)
	$(BIN)/python -um benchmarks.evaluation $(ARGS)

$(INSTALLED): pyproject.toml requirements/constraints.txt
	scripts/install.sh .venv $(EXTRAS) --editable
	@touch $@
