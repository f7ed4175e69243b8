PYTHON ?= python3
BIN := .venv/bin

# Run the sample tournament. The leaderboard is results/site/index.html.
demo: .venv/installed
	$(BIN)/tournament run .

test: .venv/installed-dev .venv/installed-peer
	PVCHECK_PEER="$$(ls "$$PWD/.venv/peer/bin/pvcheck" 2> /dev/null)" $(BIN)/pytest -n auto

# Every test that is not marked `slow`.
test-quick: .venv/installed-dev
	$(BIN)/pytest -n auto -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The tests compare our pvcheck with the original, which has the same name and so lives apart.
# It needs a Python before 3.14. With none, those tests are skipped.
PEER_PYTHON ?= /usr/bin/python3
.venv/installed-peer: .venv/installed
	if $(PEER_PYTHON) -c 'import sys; sys.exit(sys.version_info >= (3, 14))'; then \
		$(PEER_PYTHON) -m venv --clear --without-pip .venv/peer && \
		$(BIN)/pip --python .venv/peer install --quiet pvcheck==0.1.6; \
	fi
	touch $@

.PHONY: demo test test-quick lint
