PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Each test process has a core at most, and idle BLAS threads would spin on the others'.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --once
WORKERS := --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
POSTGRESQL_WORKERS := $(WORKERS)
# Not in the lock, since what it depends on differs between its CPU and CUDA builds.
TORCH := torch==2.13.0
FRONTEND := frontend/dist/manifest.json
TRANSLATIONS := $(patsubst %.po,%.mo,$(wildcard locale/*/LC_MESSAGES/*.po))
MESSAGES := --locale zh_Hans --no-location --no-obsolete --no-wrap -i .venv -i node_modules -i dist -i tests -i benchmarks -i docs

.PHONY: install demo test test-sqlite test-postgresql lint messages lock audit
.DELETE_ON_ERROR:

install: .venv/.run $(FRONTEND) $(TRANSLATIONS)

demo: install
	$(BIN)/acumark demo $(if $(PORT),--port $(PORT))

test: test-sqlite test-postgresql

test-sqlite: install .venv/.dev
	$(PYTEST) $(WORKERS)

test-postgresql: install .venv/.dev
	$(PYTEST) $(POSTGRESQL_WORKERS) --postgresql tests/server

lint: install .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd frontend && npm run --silent check

# Brings the .po files up to date with the source. Needs GNU gettext.
# The loop empties gettext's fuzzy guesses, and drops the date that would change on every run.
messages: .venv/.run
	$(BIN)/python -m django makemessages $(MESSAGES) --extension html,py
	$(BIN)/python -m django makemessages $(MESSAGES) --extension ts --domain djangojs
	for po in locale/*/LC_MESSAGES/*.po; do \
		msgattrib --clear-fuzzy --empty --clear-previous --no-wrap -o $$po $$po && \
		sed -i.bak -e '/^"POT-Creation-Date:/d' -e '/^"Report-Msgid-Bugs-To:/d' $$po && rm $$po.bak || exit 1; \
	done

# Asks PyPI and npm about known vulnerabilities. Without --strict, pip-audit passes what it could not look up.
audit: .venv/audit/bin/pip-audit
	status=0; \
	for lock in requirements/*.txt; do $< --strict --disable-pip --no-deps --requirement $$lock || status=1; done; \
	cd frontend && npm audit && exit $$status

.venv/audit/bin/pip-audit:
	$(PYTHON) -m venv .venv/audit
	.venv/audit/bin/pip install --quiet --disable-pip-version-check pip-audit

# Needs uv.
lock: COMPILE = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(COMPILE) --group build --group dev --extra baselines --extra cluster --extra sso -o requirements/dev.txt
	$(COMPILE) --group build -c requirements/dev.txt -o requirements/run.txt

.venv/.run: pyproject.toml requirements/run.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Acumark needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing the Python packages. This takes a minute, once."
	$(PIP) --requirement requirements/run.txt
	$(PIP) --no-deps --editable .
	touch $@

.venv/.dev: requirements/dev.txt | .venv/.run
	$(PIP) --requirement requirements/dev.txt
	$(PIP) --no-compile --constraint requirements/dev.txt $(TORCH)
	touch $@

frontend/node_modules/.package-lock.json: frontend/package-lock.json
	@command -v npm > /dev/null || { echo "Building Acumark needs Node.js 20.19 or later." >&2; exit 1; }
	cd frontend && npm ci --include=dev

$(FRONTEND): frontend/node_modules/.package-lock.json frontend/vite.config.js $(shell find frontend/src frontend/public)
	cd frontend && npm run --silent build

%.mo: %.po | .venv/.run
	$(BIN)/python -c 'import polib; polib.pofile("$<").save_as_mofile("$@")'
