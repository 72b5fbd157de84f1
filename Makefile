PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
RESTYLE := $(BIN)/restyle

# Paths reach the shell through the environment, so that spaces, quotes and dollars in them stay text.
$(foreach name,GYAFC TWITTER BOOKCORPUS YELP AMAZON,$(eval override export $(name) := $$(value $(name))))

.DEFAULT_GOAL := help
.PHONY: help install demo train-em train-fr have-gyafc train-yelp train-amazon test smoke bench lint docs

help: ## List these targets. Add settings to any training target with ARGS="key=value ..."
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

install: $(READY) ## Build the environment in .venv; other targets do so on first use

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "restyle needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: $(READY) ## Train a formaliser on the sample in the package, and show sentences before and after
	$(RESTYLE) train demo $(ARGS)

train-em: ## GYAFC=DIR [TWITTER=PATH BOOKCORPUS=PATH]: the paper's run, for Entertainment & Music
train-fr: ## The same, for Family & Relationships
train-em train-fr: train-%: have-gyafc $(READY)
	$(RESTYLE) train $* "data.root=$$GYAFC" "data.twitter=$$TWITTER" "data.bookcorpus=$$BOOKCORPUS" $(ARGS)

# This needs only the standard library, so it answers before anything is installed.
have-gyafc:
	@[ -n "$$GYAFC" ] || $(PYTHON) -c 'from datamodules.gyafc import HOW_TO_GET; raise SystemExit(HOW_TO_GET)'

train-yelp: $(READY) ## YELP=DIR: unsupervised sentiment transfer on Li et al.'s Yelp reviews
	$(RESTYLE) train yelp "data.root=$$YELP" $(ARGS)

train-amazon: $(READY) ## AMAZON=DIR: the same on their Amazon reviews
	$(RESTYLE) train amazon "data.root=$$AMAZON" $(ARGS)

-include translation.mk

test: $(READY) ## Run every test, offline and on tiny models
	$(BIN)/pytest

smoke: $(READY) ## Train every preset on tiny data with a tiny model, offline
	$(BIN)/pytest -m smoke

bench: $(READY) ## Time training and rewriting beside Seq2SeqTrainer and CTranslate2
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.rewriting

lint: $(READY) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(READY) ## Write docs/configuration.md again from the config dataclasses
	$(BIN)/python -m docs.configuration
