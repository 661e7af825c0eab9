# The interpreter that .python-version names, where there is one.
NAMED := python$(shell cat .python-version)
PYTHON ?= $(shell $(NAMED) -c '' 2>/dev/null && echo $(NAMED) || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo docs test

# Each target installs only the extra that it needs.
$(VENV)/%.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

demo: $(VENV)/demo.installed
	PATH="$(abspath $(BIN)):$$PATH" sh examples/demo.sh

docs: $(VENV)/dev.installed
	$(BIN)/mkdocs build

test: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadgroup
