# Tests of operations that need extra packages or time, and the release step.

.PHONY: test-ops test-pg-upgrade test-replication growth freeze
CI_TARGETS += test-ops test-pg-upgrade test-replication

OPS_TESTS = test/ops/cron.pl test/ops/monitoring.pl test/packaging/apt_policy.pl test/packaging/versions.pl
test-ops: ## test the Prometheus exporter and alerts, pruning by pg_cron, and the build's own checks
	@$(call run_tests,$(OPS_TESTS),$(SANDBOX))

test-pg-upgrade: ## test pg_upgrade from PostgreSQL 16 to 18
	@$(call run_tests,test/ops/pg_upgrade.pl,$(SANDBOX) --also 16 --also 18)

test-replication: ## test logical replication from PostgreSQL 16 to 18
	@$(call run_tests,test/t/replication_page.pl test/ops/subscriber.pl,$(SANDBOX) --also 16 --also 18)

growth: ## measure table sizes under a steady load, with and without prune (DURATION=180 seconds)
	@$(call run_tests,test/ops/growth.pl,$(SANDBOX) --env DURATION=$(or $(DURATION),180))

FROZEN = test/releases/$(EXTVERSION)
freeze: ## release step: keep this version's scripts and a dump in test/releases (AGAIN=1 if it has not shipped)
	$(if $(AGAIN),,$(if $(wildcard $(FROZEN)),$(error $(FROZEN) exists: raise the version, or pass AGAIN=1)))
	@rm -rf build/freeze
	@$(call run_tests,test/releases/freeze.pl,$(SANDBOX) --out build/freeze)
	rm -rf $(FROZEN) && mv build/freeze/$(EXTVERSION) $(FROZEN)
