.PHONY: migration release-files

migration: setup
	$(BIN)/python -m scripts.migrations "$(SERVICE)" $(if $(SUMMARY),"$(SUMMARY)")

release-files: setup
	scripts/system-packages.sh postgresql
	$(BIN)/python -m scripts.release_files $(if $(AGAIN),--again)
