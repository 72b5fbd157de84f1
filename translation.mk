override export IWSLT := $(value IWSLT)

.PHONY: demo-mt train-iwslt have-iwslt compare-mt sweep-bag

demo-mt: $(READY) ## Train a Chinese-English translator on the sample in the package, and show some translations
	$(RESTYLE) train demo-mt $(ARGS)

train-iwslt: have-iwslt $(READY) ## IWSLT=DIR: the finite-state system on a BTEC or TED release
	$(RESTYLE) train iwslt "data.root=$$IWSLT" $(ARGS)

# These two run on the sample in the package, unless ARGS sets data.root, data.source and data.target.
SAMPLE_MT = data.layout=sample data.source=zh data.target=en
compare-mt: $(READY) ## The slides' results table: the slides' translators and ours, on text and on simulated speech
	$(RESTYLE) compare $(SAMPLE_MT) $(ARGS)

sweep-bag: $(READY) ## The slides' sweep of the bag's threshold and window; ARGS=--wandb writes it for W&B
	$(RESTYLE) sweep bag bow-maxent $(SAMPLE_MT) $(ARGS)

have-iwslt:
	@[ -n "$$IWSLT" ] || $(PYTHON) -c 'from datamodules import licensed; raise SystemExit(licensed.IWSLT)'
