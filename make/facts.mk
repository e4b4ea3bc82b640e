.PHONY: bench-facts bench-facts-accuracy bench-facts-weights

bench-facts: setup
	$(BIN)/python -m benchmarks.facts_speed

# Downloads the local embedding model on its first run.
bench-facts-accuracy: setup
	$(BIN)/python -m benchmarks.facts_accuracy

bench-facts-weights: setup
	$(BIN)/python -m benchmarks.facts_weights
