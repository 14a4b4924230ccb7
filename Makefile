PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# Tests and benchmarks start hundreds of processes, which must not each compile the source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench soak reproduce

demo: $(READY)
	$(BIN)/enose demo

test: $(READY)
	$(BIN)/pytest -n 4 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

soak: $(READY)
	$(BIN)/python -m benchmarks.soak $(ARGS)

reproduce: $(READY)
	$(BIN)/python -m benchmarks.reproduce $(ARGS)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[ni,plots,cluster,dev]"
	touch $@
