PYTHON ?= python3
BIN := .venv/bin
QUICK := tests/core/memory tests/core/planning tests/core/safety tests/core/test_rooms.py \
	tests/host/memory/test_budget.py tests/host/pddl/test_reading.py tests/host/pddl/test_compiling.py

.PHONY: demo quick interpreters test lint package bench

demo: .venv/runtime
	$(BIN)/caseplan demo

quick: .venv/dev
	$(BIN)/pytest -n auto -m "not slow" $(QUICK)

interpreters: .venv/dev
	$(BIN)/python -m tools.interpreters

test: interpreters
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/pyright --project pyright-core.json

package: .venv/dev
	$(BIN)/python -m tools.check_package

bench: .venv/bench
	$(BIN)/python -m tools.bench

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m pip install --quiet --upgrade --target .venv/board-stubs \
		micropython-rp2-stubs==1.29.0.post1
	touch $@ .venv/runtime

.venv/bench: .venv/dev
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	touch $@
