.PHONY: bench-studio

bench-studio: setup
	$(BIN)/python -m benchmarks.studio_pages $(ARGS)
