PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
RESTYLE := $(BIN)/restyle

# Paths reach the shell through the environment, so that spaces, quotes and dollars in them stay text.
$(foreach name,GYAFC TWITTER BOOKCORPUS YELP AMAZON,$(eval override export $(name) := $$(value $(name))))
GYAFC_DATA = "data.root=$$GYAFC" "data.twitter=$$TWITTER" "data.bookcorpus=$$BOOKCORPUS"

.DEFAULT_GOAL := help
.PHONY: help install demo serve train-formality train-em train-fr have-gyafc train-yelp train-amazon test smoke bench lint docs
.PHONY: sweep-lambda sweep-weights sweep-lr ablation

help: ## List these targets. Add settings to any training target with ARGS="key=value ..."
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

install: $(READY) ## Build the environment in .venv; other targets do so on first use

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "restyle needs Python 3.11 or later: set PYTHON=")'
	@# The pip that comes with Python 3.11 takes twice as long to resolve the requirements.
	$(PYTHON) -m venv --upgrade-deps .venv >/dev/null
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@# The translation benchmark's peer. Its own pins would hold urllib3 back for cloud storage that goes unused.
	$(BIN)/pip install --quiet --constraint constraints.txt --no-deps sil-machine
	@touch $@

demo: $(READY) ## Train a formaliser on the sample in the package, and show sentences before and after
	$(RESTYLE) train demo train.max_minutes=4.25 $(ARGS)

serve: $(READY) ## Serve the shipped formaliser, and open its page
	$(RESTYLE) serve formality --open $(ARGS)

train-formality: $(READY) ## Train the shipped formaliser again, and replace its file
	$(RESTYLE) train formality run.dir=runs/formality $(ARGS)
	$(RESTYLE) export runs/formality restyle/models/formality.restyle

train-em: ## GYAFC=DIR [TWITTER=PATH BOOKCORPUS=PATH]: the paper's run, for Entertainment & Music
train-fr: ## The same, for Family & Relationships
train-em train-fr: train-%: have-gyafc $(READY)
	$(RESTYLE) train $* $(GYAFC_DATA) $(ARGS)

# This needs only the standard library, so it answers before anything is installed.
have-gyafc:
	@[ -n "$$GYAFC" ] || $(PYTHON) -c 'from datamodules import licensed; raise SystemExit(licensed.GYAFC)'

train-yelp: ## [YELP=DIR]: unsupervised sentiment transfer on Li et al.'s Yelp reviews, fetched if need be
train-amazon: ## [AMAZON=DIR]: the same on their Amazon reviews
train-yelp: FOLDER = $$YELP
train-amazon: FOLDER = $$AMAZON
train-yelp train-amazon: train-%: $(READY)
	@[ -n "$(FOLDER)" ] || $(RESTYLE) fetch $*
	folder="$(FOLDER)"; $(RESTYLE) train $* "data.root=$${folder:-data/$*}" $(ARGS)

# The sweeps run on GYAFC when it is given, and otherwise on the sample in the package.
EXPERIMENT ?= $(if $(GYAFC),em,demo)
sweep-lambda: ## [EXPERIMENT=NAME or GYAFC=DIR]: Figure 2's sweep, run here; ARGS=--wandb writes it for W&B
sweep-weights: ## The same for the discriminator and cycle weights
sweep-lr: ## The same for the learning rate
ablation: ## The same for Table 3's recipes over three seeds; finished runs are skipped
sweep-lambda sweep-weights sweep-lr ablation: $(READY)
	$(RESTYLE) sweep $(@:sweep-%=%) $(EXPERIMENT) $(if $(GYAFC),$(GYAFC_DATA)) $(ARGS)

-include translation.mk

test: $(READY) ## Run every test, offline and on tiny models
	$(BIN)/pytest --numprocesses 2 --dist loadfile

smoke: $(READY) ## Train every preset on tiny data with a tiny model, offline
	$(BIN)/pytest -m smoke

bench: $(READY) ## Time training, rewriting and serving beside their peers, and every command
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.rewriting
	$(BIN)/python -m benchmarks.serving
	$(BIN)/python -m benchmarks.backbone
	$(BIN)/python -m benchmarks.preparation
	$(BIN)/python -m benchmarks.commands

lint: $(READY) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(READY) ## Write docs/configuration.md again from the config dataclasses
	$(BIN)/python -m docs.configuration
