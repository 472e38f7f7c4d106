PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# What leans most on other libraries, and is quick.
ON_LOWEST := tests/data tests/files tests/model_file tests/plots/test_plots.py tests/cli/test_fit.py \
	tests/estimators/test_roles.py tests/test_examples.py

.PHONY: demo test test-slow test-lowest fuzz lint docs

demo: $(VENV)/.installed
	$(BIN)/glassformer demo

test: $(VENV)/.installed
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/.installed
	$(PYTEST) -m slow

test-lowest: build/lowest
	PYTHONPATH=$(abspath $<) $(PYTEST) -m "not slow" $(ON_LOWEST)

fuzz: $(VENV)/.installed
	$(BIN)/python fuzz/parsing.py --cases 1000
	$(BIN)/python fuzz/model_file.py --cases 500

docs: $(VENV)/.installed
	rm -rf build/site docs/api/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	@echo "Open build/site/docs/index.html"

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch goes in first, at the version that the benchmarks and the shipped weights were made with.
$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# Each library at the lowest version that is declared, in a folder that shadows the environment's.
build/lowest: $(VENV)/.installed
	rm -rf $@
	$(BIN)/pip install --quiet --no-compile --target $@ $$($(BIN)/python .ci/lowest.py)
