PYTHON ?= python3
BIN := .venv/bin
# Compiling all of torch would take longer than installing it. Python compiles what it imports.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt
# One more than a small machine has cores, since many tests wait for other processes.
TEST_PROCESSES ?= 3
# The slow files have few tests, so xdist's own order would leave them for last.
SIDE_BY_SIDE := -m "not alone" --numprocesses=$(TEST_PROCESSES) --dist=loadfile --no-loadscope-reorder

.PHONY: demo test test-faults test-classifier test-all lint format lock

demo: .venv/installed
	@$(BIN)/crashbot demo

test: .venv/installed-dev
	$(BIN)/pytest $(SIDE_BY_SIDE) --ignore=tests/classifier
	@$(MAKE) --no-print-directory --jobs=2 --output-sync test-faults test-classifier

# Side by side, since the first mostly waits, and no test of the second can time out.
test-faults:
	$(BIN)/pytest -m alone tests/bot/end_to_end
test-classifier:
	nice $(BIN)/pytest tests/classifier

test-all: .venv/installed-dev
	$(BIN)/pytest --thorough $(SIDE_BY_SIDE)
	$(BIN)/pytest --thorough -m alone

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# Pins what is installed in .venv. Upgrade a package there, run the tests, then run this.
lock:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("crashbot needs Python 3.11 or newer: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev,train]'
	@touch $@ .venv/installed
