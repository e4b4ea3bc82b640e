.PHONY: bench-start-hook

bench-start-hook: setup
	$(BIN)/python -m benchmarks.start_hook
