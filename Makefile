PYTHON ?= python3
JOBS ?= 4
BIN := .venv/bin
READY := .venv/.installed

# Tests and benchmarks start hundreds of processes, which must not each compile the source.
unexport PYTHONDONTWRITEBYTECODE

LOWEST := .venv/lowest
# These tests reach every library. The others spend their time in the project's own arithmetic.
LOWEST_TESTS := $(wildcard tests/files tests/released tests/client tests/analysis tests/views/report \
	tests/test_api.py tests/test_messages.py tests/calibration/projections \
	$(patsubst %,tests/drivers/test_%.py,nidaq scpi serial_link) \
	$(patsubst %,tests/cli/test_%.py,analyze calibrate check compare identify record separate) \
	$(patsubst %,tests/service/test_%.py,config keys recorder relay run supervision))

.PHONY: demo test test-lowest test-windows test-wheel lint bench soak reproduce

demo: $(READY)
	$(BIN)/enose demo

test: $(READY)
	$(BIN)/pytest -n $(JOBS) --dist worksteal

# With each dependency at the lowest version that pyproject.toml allows. Old releases call what
# newer ones of their own dependencies deprecate, which is no fault here.
test-lowest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct \
		--extra ni --extra plots --extra cluster pyproject.toml >$(LOWEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/versions.txt \
		--editable ".[ni,plots,cluster,dev]"
	$(LOWEST)/bin/pytest -n $(JOBS) --dist worksteal -W ignore::DeprecationWarning $(LOWEST_TESTS)

test-windows: $(READY)
	.ci/windows-python -m pytest -p no:cacheprovider tests/windows

test-wheel: $(READY)
	.ci/demo-from-wheel

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ARGS)

soak: $(READY)
	$(BIN)/python -m benchmarks.soak $(ARGS)

reproduce: $(READY)
	$(BIN)/python -m benchmarks.reproduce $(ARGS)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[ni,plots,cluster,dev]"
	touch $@
