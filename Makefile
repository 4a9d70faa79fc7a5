# Each target sets up what it needs in .venv. PYTHON must be 3.11 or newer.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

# Python before 3.11.5 matches some regular expressions wrongly. Debian 12's python3 is 3.11.2.
OLDEST_PYTHON ?= /usr/bin/python3
READER_TESTS := tests/names tests/formats tests/matching tests/tuning/results tests/test_regexes.py

.PHONY: demo test test-oldest lint bench

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto $(ARGS)

test-oldest: build/oldest/installed
	build/oldest/bin/python -m pytest -q -n auto $(READER_TESTS) $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ .venv/installed

build/oldest/installed: pyproject.toml
	$(OLDEST_PYTHON) -m venv --clear build/oldest
	build/oldest/bin/python -m pip install --quiet --editable . pytest pytest-xdist syrupy
	@touch $@
