PYTHON ?= python3
VENV := .venv
PIP := $(VENV)/bin/python -m pip install
TORCH := torch==2.13.0

.PHONY: setup run test lint lock

setup: $(VENV)/.installed

run: setup
	test -d starter-bot || $(VENV)/bin/chinwag init starter-bot
	CHINWAG_CONTENT__DIR=starter-bot $(VENV)/bin/chinwag serve . $(if $(PORT),--port $(PORT))

test: $(VENV)/.installed-dev
	$(VENV)/bin/python -m pytest

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# On Linux, PyPI's torch brings gigabytes of CUDA, so a local CPU wheel or PyTorch's CPU index comes first.
$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "chinwag needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(PIP) --quiet --no-deps --no-index $(TORCH) 2>/dev/null \
	  || $(PIP) --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu $(TORCH) \
	  || { echo "No CPU build of torch could be fetched. Install torch into $(VENV) yourself, then run make again."; exit 1; }
	$(PIP) -c constraints.txt -e .
	$(VENV)/bin/python -m compileall -q models nlu bot training web chinwag
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(PIP) -c constraints.txt -e '.[test,lint]' -e client
	$(PYTHON) -m venv $(VENV)/rasa-sdk  # the tests' action server, whose own pins conflict with ours
	$(VENV)/rasa-sdk/bin/python -m pip install --quiet rasa-sdk==3.21.1
	touch $@

# Pins what is installed now.
lock:
	$(VENV)/bin/python -m pip freeze --exclude-editable --exclude torch --exclude uv > constraints.txt
