.PHONY: schema

schema: setup
	$(BIN)/jurat schema > schemas/suite.schema.json
