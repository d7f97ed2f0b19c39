# Linters, the demo and the test suite.

LINTS = layout shell workflow js rust perl python java c arm

.PHONY: lint format $(LINTS:%=lint-%)

lint: ## run every linter, and compile for ARM (FILES= for some files; lint-c and so on for one language)
	@scripts/lint $(LINTS)

$(LINTS:%=lint-%): lint-%:
	@scripts/lint $*

format: ## reformat C, shell, Python, Perl, Java and Rust (FILES= for some files)
	@scripts/lint --fix c shell python perl java rust

.PHONY: demo
demo: ## take a guided tour on a throwaway server
	@$(SANDBOX) --server -- examples/demo/run

# T selects tests by name, as in: make test T='fence lease*'
SELECTED = $(foreach name,$(T),'$(name)')

# $(call run_tests,TESTS,SANDBOX COMMAND[,WRAPPER]) runs tests with the packages that they name.
run_tests = scripts/install-packages server test && packages=$$(test/run --packages $(1)) && \
	$(2) --need "$$packages" -- $(3) test/run $(1)

.PHONY: deps test test-all test-sandbox accept psql installcheck

deps: ## install what "make && make install" needs
	@scripts/install-packages server

test: ## run the tests on a throwaway server (T=NAME for some, PG=18 or PG_CONFIG= for a version)
	@$(call run_tests,$(SELECTED),$(SANDBOX) --server)

PG_VERSIONS ?= 15 16 17 18
test-all: ## run the tests on each of PG_VERSIONS, with warnings as errors
	@scripts/run-steps $(foreach major,$(PG_VERSIONS),'test PG=$(major) EXTRA_CFLAGS=-Werror')

test-sandbox: ## check that the throwaway server leaves nothing behind
	@prove test/deploy/packages/sandbox.pl

accept: ## take the output of the last run of T=NAME as expected
	cp $(foreach name,$(or $(T),$(error name the tests: T=NAME)),build/out/results/$(name).out) expected/

psql: ## open a prompt on a throwaway server
	@$(SANDBOX) --server --interactive -- scripts/prompt

installcheck: ## test the installed extension on the running server that PGHOST and PGPORT name
	PATH='$(bindir)':"$$PATH" CKPT_PGXS='$(PGXS)' test/run $(or $(SELECTED),regress isolation conformance)

# The JSON Schema engine. docs/internals/schema-engine.md describes it.

.PHONY: test-json-schema

# A folder that was asked for must exist. The default one need not.
SUITE ?= $(wildcard ../shared/json-schema)

test-json-schema: ## run the official JSON Schema test suite (SUITE=a clone of JSON-Schema-Test-Suite)
ifeq ($(SUITE),)
	@echo 'SKIPPED: no JSON Schema test suite. Clone github.com/json-schema-org/JSON-Schema-Test-Suite, and pass SUITE=FOLDER.'
else
	@test -d '$(SUITE)' || { echo 'SUITE=$(SUITE) is not a folder' >&2; exit 1; }
	@$(SANDBOX) --need python --server --in '$(SUITE)/.' -- sh -c 'test/stress/schema/suite.py "$$CKPT_IN"'
endif
