PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo setup test test-tools test-editor test-windows test-wheels lint generate vsix bench bench-overhead bench-verdicts soak

# Starts the real server on a recording, and prints what an editor gets from it.
demo: $(VENV)/run.stamp
	@$(BIN)/python -m docs.demo

# Installs the development tools, for Python and for the extension.
setup: $(VENV)/dev.stamp editors/vscode/node_modules/.package-lock.json

# Needs only Python.
test: $(VENV)/test.stamp
	$(BIN)/python -m pytest -q --numprocesses auto --ignore=tests/tools

# Needs real profilers and editors on PATH: see docs/development.md.
test-tools: $(VENV)/dev.stamp
	$(BIN)/python -m pytest -q tests/tools

test-editor: vsix
	cd editors/vscode && npm test

# Runs the tests as a Windows program. It needs Wine: see tests/wine.sh.
test-windows: $(VENV)/dev.stamp
	tests/wine.sh --numprocesses auto --ignore=tests/tools -rs

test-wheels: vsix
	$(BIN)/python -m tests.wheels

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python editors/vscode/scripts/generate.py --check
	cd editors/vscode && npm run check

# Rewrites the extension's files that are derived from the server's code.
generate: setup
	$(BIN)/python editors/vscode/scripts/generate.py

vsix: setup
	cd editors/vscode && npm run package

bench: $(VENV)/test.stamp
	$(BIN)/python -m benchmarks.speed

bench-overhead: $(VENV)/dev.stamp
	$(BIN)/python -m benchmarks.overhead

bench-verdicts: $(VENV)/dev.stamp
	$(BIN)/python -m benchmarks.verdicts

soak: $(VENV)/run.stamp
	$(BIN)/python -m benchmarks.soak

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "profls needs Python 3.11 or later: try make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.stamp: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable '.[$(if $(filter run,$*),glibc,$*)]'
	@$(BIN)/python -m compileall -q profls
	@touch $@

editors/vscode/node_modules/.package-lock.json: editors/vscode/package-lock.json
	cd editors/vscode && npm ci
