# T selects tests by name, as in: make test T='fence lease*'
SELECTED = $(foreach name,$(T),'$(name)')

# $(call run_tests,TESTS,SANDBOX COMMAND[,WRAPPER]) runs tests with the packages that they name.
run_tests = scripts/install-packages server test && packages=$$(test/run --packages $(1)) && \
	$(2) --need "$$packages" -- $(3) test/run $(1)

.PHONY: deps test test-all test-sandbox test-make accept psql installcheck
CI_TARGETS += test-make

deps: ## install what "make && make install" needs
	@scripts/install-packages server

test: ## run the tests on a throwaway server (T=NAME for some, PG=18 or PG_CONFIG= for a version)
	@$(call run_tests,$(SELECTED),$(SANDBOX) --server)

PG_VERSIONS ?= 15 16 17 18
test-all: ## run the tests on each of PG_VERSIONS, with warnings as errors
	@scripts/run-steps $(foreach major,$(PG_VERSIONS),'test PG=$(major) EXTRA_CFLAGS=-Werror')

test-sandbox: ## check that the throwaway server leaves nothing behind
	@prove test/packaging/sandbox.pl

test-make: ## check the targets of 0.1.0, this help, and the groups of CI
	@scripts/install-packages server test
	@prove test/packaging/make.pl

accept: ## take the output of the last run of T=NAME as expected
	cp $(foreach name,$(or $(T),$(error name the tests: T=NAME)),build/out/results/$(name).out) expected/

psql: ## open a prompt on a throwaway server
	@$(SANDBOX) --server --interactive -- scripts/prompt

installcheck: ## test the installed extension on the running server that PGHOST and PGPORT name
	PATH='$(bindir)':"$$PATH" CKPT_PGXS='$(PGXS)' test/run $(or $(SELECTED),regress isolation conformance)
