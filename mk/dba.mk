# A test of maintenance commands that is too long for "make test".

.PHONY: test-locks
CI_TARGETS += test-locks

test-locks: ## run every catalog call against REINDEX, CREATE INDEX, CLUSTER and ALTER TABLE, in each order
	@$(call run_tests,test/dba/locks.pl,$(SANDBOX) --env V=1)
