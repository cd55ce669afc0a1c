# Every target sets up what it needs in .venv, with the versions in constraints.txt.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint floors sample countries docs lock

demo: $(VENV)/product
	$(BIN)/curate demo

test: $(VENV)/tools
	$(BIN)/pytest -n auto --dist worksteal -rs

lint: $(VENV)/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# DATA is the folder of benchmark sets; ONLY names some of the floors. See docs/benchmarks.md.
DATA ?= data
floors: $(VENV)/tools
	$(BIN)/python -m benchmarks.floors "$(DATA)" $(ONLY)

sample: $(VENV)/product
	$(BIN)/python -m harness.synth.sample sample_db

countries: $(VENV)/product
	$(INSTALL) '.[countries]'
	$(BIN)/python scripts/build_country_data.py

docs: $(VENV)/product
	$(BIN)/python docs/generate.py

lock: $(VENV)/tools
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra benchmarks --extra countries pyproject.toml --output-file constraints.txt

# Modules are compiled on first use, which is much quicker than compiling all of every library.
unexport PYTHONDONTWRITEBYTECODE
INSTALL = $(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "curate needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/tools: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/product
