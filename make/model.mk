# A real model server, kept out of `make test` and CI: it downloads about a gigabyte.
MODEL_CACHE ?= .model_cache
LLAMA_SERVER ?= $(MODEL_CACHE)/llama/bin/llama-server
LLAMA_MODEL := $(MODEL_CACHE)/SmolLM2-135M-Instruct.gguf

.PHONY: test-model bench-cache

test-model: setup $(LLAMA_SERVER) $(LLAMA_MODEL)
	LLAMA_SERVER=$(LLAMA_SERVER) LLAMA_MODEL=$(LLAMA_MODEL) $(BIN)/pytest -rP --show-capture=stdout \
		tests/judge/real_model/llama_cpp.py

$(MODEL_CACHE)/llama/bin/llama-server:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or set LLAMA_SERVER to llama.cpp's server."; exit 2; }
	micromamba create --quiet --yes --prefix $(abspath $(MODEL_CACHE))/llama --channel conda-forge llama.cpp

$(LLAMA_MODEL): tests/judge/real_model/to_gguf.py | $(INSTALLED)
	mkdir -p $(MODEL_CACHE)
	$(BIN)/uv run --quiet --isolated --no-project --with gguf --with safetensors --with huggingface-hub \
		python $< HuggingFaceTB/SmolLM2-135M-Instruct $@.part
	mv $@.part $@

bench-cache: setup
	$(BIN)/python -m benchmarks.cache_cost
