.PHONY: cluster

cluster: setup
	scripts/system-packages.sh postgresql nats
	exec $(BIN)/python -m scripts.cluster $(ARGS)
