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

# The tests fork each command from a server that has imported all of tollint, which hides faults of import order.
# These run every command, and `test-processes` runs them again with a new process for each.
PROCESS_TESTS := tests/cli/test_commands.py tests/cli/test_engines.py tests/cli/test_hook.py \
	tests/github/test_posting.py \
	tests/checks/test_adoption.py::test_the_checks_describe_themselves \
	tests/cli/test_log.py::test_text \
	tests/cli/test_report.py::test_the_whole_audit \
	tests/formats/tiers/test_tiers.py::test_the_table \
	tests/project/test_libraries.py::test_a_single_library_needs_no_config \
	tests/tuning/test_suggest.py::test_the_whole_output_is_a_patch_that_git_applies \
	tests/tuning/test_tighten.py::test_both_commands_in_full

.PHONY: demo test test-processes test-oldest lint bench

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto $(ARGS)

test-processes: .venv/installed-dev
	TOLLINT_TEST_PROCESSES=1 $(BIN)/python -m pytest -q -n auto $(PROCESS_TESTS) $(ARGS)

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
