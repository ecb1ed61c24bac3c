PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
# In this mode, a folder of yours called `relations` does not hide our package of that name.
EDITABLE := --config-settings-package gated-instruction:editable_mode=compat --editable

.PHONY: demo install test lint reference catalogues

demo: install
	@exec $(BIN)/gated demo $(ARGS)

install: .venv/installed

test: .venv/installed-for-tests
	scripts/install-system-packages
	$(MAKE) --no-print-directory lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile
	$(BIN)/pytest --numprocesses 2 --postgres tests/engine tests/commands

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python scripts/write_reference.py

catalogues: install
	$(BIN)/gated catalogues gated/language/locales gated gi_plugins task_templates relations ml_backend

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: setup.cfg | $(BIN)/uv
	$(INSTALL) $(EDITABLE) '.[studio]'
	@touch $@

# The two oracles declare large packages that they never import, so they come without their dependencies.
.venv/installed-for-tests: .venv/installed
	$(INSTALL) $(EDITABLE) '.[studio,postgres,spacy,test]'
	$(INSTALL) --no-deps crowd-kit==1.4.2 crowdtruth==2.1 dateparser==1.2.0 tzlocal
	@touch $@
