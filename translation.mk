override export IWSLT := $(value IWSLT)

.PHONY: demo-mt train-iwslt have-iwslt

demo-mt: $(READY) ## Train a Chinese-English translator on the sample in the package, and show some translations
	$(RESTYLE) train demo-mt $(ARGS)

train-iwslt: have-iwslt $(READY) ## IWSLT=DIR: the finite-state system on a BTEC or TED release
	$(RESTYLE) train iwslt "data.root=$$IWSLT" $(ARGS)

have-iwslt:
	@[ -n "$$IWSLT" ] || $(PYTHON) -c 'from datamodules.iwslt import HOW_TO_GET; raise SystemExit(HOW_TO_GET)'
