# What is run before a release, with the tests of operations and upgrades, and the freeze.

# Every check that has a short form, cheap ones first. .ci/run has the few that gate each change.
RELEASE_CHECKS = lint demo test-sandbox test-schema test-json-schema model-smoke test-locks test-ops test-upgrade \
	test-pg-upgrade test-replication test-packages test-image test-all limits ubsan fuzz-short differential \
	torture torture-bare torture-unfenced torture-unguarded torture-untriggered pooling failover \
	test-workers test-cdc test-plproxy test-faucet test-python test-meltano test-java test-kafka test-kafka-java \
	test-cli test-debezium test-spark demo-kafka bench-smoke bench-release-smoke bench-clients-smoke

.PHONY: release-check
release-check: ## run every suite, on PostgreSQL 15 to 18 and beside every tool; over an hour
	@scripts/run-steps $(RELEASE_CHECKS)

# Tests of operations that need extra packages or time, and the release step.

.PHONY: test-ops test-pg-upgrade test-replication growth freeze

OPS_TESTS = test/deploy/ops/cron.pl test/deploy/ops/monitoring.pl test/deploy/packages/apt_policy.pl test/deploy/packages/versions.pl
test-ops: ## test the Prometheus exporter and alerts, pruning by pg_cron, and the build's own checks
	@$(call run_tests,$(OPS_TESTS),$(SANDBOX))

test-pg-upgrade: ## test pg_upgrade from PostgreSQL 16 to 18
	@$(call run_tests,test/deploy/ops/pg_upgrade.pl,$(SANDBOX) --also 16 --also 18)

test-replication: ## test logical replication from PostgreSQL 16 to 18
	@$(call run_tests,test/t/replication_page.pl test/deploy/ops/subscriber.pl,$(SANDBOX) --also 16 --also 18)

growth: ## measure table sizes under a steady load, with and without prune (DURATION=180 seconds)
	@$(call run_tests,test/deploy/ops/growth.pl,$(SANDBOX) --env DURATION=$(or $(DURATION),180))

FROZEN = test/deploy/releases/$(EXTVERSION)
freeze: ## release step: keep this version's scripts and a dump in test/deploy/releases (AGAIN=1 if it has not shipped)
	$(if $(AGAIN),,$(if $(wildcard $(FROZEN)),$(error $(FROZEN) exists: raise the version, or pass AGAIN=1)))
	@rm -rf build/freeze
	@$(call run_tests,test/deploy/releases/freeze.pl,$(SANDBOX) --out build/freeze)
	rm -rf $(FROZEN) && mv build/freeze/$(EXTVERSION) $(FROZEN)
	cp build/freeze/scripts/*.sql sql/released && cd sql/released && sha256sum -- *.sql >SHA256SUMS

# An upgrade from the last release's real library, which is built from this clone's history.

.PHONY: test-upgrade

test-upgrade: ## upgrade from the last release while workers load (needs the git history)
	@git cat-file -e '$(LAST_RELEASE)^{commit}' 2>/dev/null || { \
		echo 'test-upgrade builds commit $(LAST_RELEASE), which is not here.' \
			'Run it in a git clone, after "git fetch --unshallow" if that is shallow.' >&2; exit 1; }
	@old=$$(scripts/build-revision $(LAST_RELEASE)) && $(SANDBOX) --need python --server --set fsync=off --in "$$old" \
		--env PYTHONPATH=test/lib:test/clients -- test/deploy/releases/live_upgrade.py -v
