PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
CHECK_VERSION := import sys; sys.exit(sys.version_info < (3, 15))

.PHONY: book pdf lab test lint bench clean

book: $(INSTALLED)
	$(BIN)/python -m mlecourse.publishing.build

pdf: $(INSTALLED)
	$(BIN)/python -m mlecourse.publishing.build --pdf

lab: $(INSTALLED)
	$(BIN)/mlecourse notebooks notebooks
	$(BIN)/jupyter-lab notebooks/00-start-here.ipynb

# A file's tests stay in one process, because a chapter's cells share a kernel and the page tests share a build.
test: $(INSTALLED)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# lifelines pins pandas<3 but runs with pandas 3. statsmodels installs its other dependencies.
bench: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m pip install --quiet --no-deps lifelines autograd autograd-gamma
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf _build

# A .venv from an older Python is replaced.
$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c "$(CHECK_VERSION)" || { echo "Python 3.15 or later is needed: make PYTHON=python3.15"; exit 1; }
	@$(BIN)/python -c "import pip; $(CHECK_VERSION)" 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --disable-pip-version-check --progress-bar off --only-binary :all: --requirement requirements.txt
	mkdir -p .venv/share/jupyter/lab/settings
	cp binder/overrides.json .venv/share/jupyter/lab/settings/
	$(BIN)/jupyter-labextension disable @jupyter/nbgrader
	touch $@
