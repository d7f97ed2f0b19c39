# The JSON Schema engine. docs/internals/schema-engine.md describes it.

.PHONY: test-json-schema
CI_TARGETS += test-json-schema

# A folder that was asked for must exist. The default one need not.
SUITE ?= $(wildcard ../shared/json-schema)

test-json-schema: ## run the official JSON Schema test suite (SUITE=a clone of JSON-Schema-Test-Suite)
ifeq ($(SUITE),)
	@echo 'SKIPPED: no JSON Schema test suite. Clone github.com/json-schema-org/JSON-Schema-Test-Suite, and pass SUITE=FOLDER.'
else
	@test -d '$(SUITE)' || { echo 'SUITE=$(SUITE) is not a folder' >&2; exit 1; }
	@$(SANDBOX) --need python --server --in '$(SUITE)/.' -- sh -c 'test/schema/suite.py "$$CKPT_IN"'
endif
