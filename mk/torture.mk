# LONG=1 selects the long runs of docs/internals/torture.md, and SEED another run.
TORTURE_SEED = --seed $(or $(SEED),1)
TORTURE_SIZE = $(if $(LONG),--commits 1000000 --takeovers 10000 --crashes 200 --minutes 240,\
	--commits 8000 --takeovers 80 --crashes 5 --sabotage)
POOLING_SIZE = $(if $(LONG),--commits 100000 --takeovers 1000 --crashes 20 --minutes 60,\
	--commits 5000 --takeovers 60 --crashes 3)
FAILOVER_SIZE = $(if $(LONG),--primaries 30 --minutes 120 --require-partitions,--primaries 3)
CONTROL_SIZE = --commits 1500 --takeovers 40 --crashes 1

# The history and the logs of a run are left in build/out/TARGET.
TORTURE_SANDBOX = $(SANDBOX) --out build/out/$@ --need 'python python3-psutil'
REPACK_SANDBOX = $(TORTURE_SANDBOX) --need postgresql-MAJOR-repack

.PHONY: torture torture-bare torture-unfenced torture-untriggered failover pooling
CI_TARGETS += torture torture-bare torture-unfenced torture-untriggered failover pooling

torture: ## copy rows while clients and the server are killed and the tables are rebuilt, and check the result (LONG=1, SEED=N)
	@$(REPACK_SANDBOX) -- test/torture/torture.py $(TORTURE_SEED) $(TORTURE_SIZE) --administer all

torture-bare: ## show that the torture checker rejects a loader on bare tables
	@$(TORTURE_SANDBOX) -- test/torture/torture.py $(TORTURE_SEED) $(CONTROL_SIZE) \
		--loader bare --streams-only --expect duplicate_row stale_commit

torture-unfenced: ## show that the torture checker rejects a build that checks no fence or pause, and waits for no claim
	@mkdir -p build
	@test/torture/unfence >build/unfenced.patch
	@$(TORTURE_SANDBOX) --patch build/unfenced.patch -- test/torture/torture.py $(TORTURE_SEED) $(CONTROL_SIZE) \
		--expect stale_commit token_fell stale_write tokenless_write write_while_paused overtaken_write

torture-untriggered: ## show that the torture checker rejects a build whose writes fire no triggers
	@mkdir -p build
	@test/torture/untrigger >build/untriggered.patch
	@$(REPACK_SANDBOX) --patch build/untriggered.patch -- test/torture/torture.py $(TORTURE_SEED) \
		--commits 1 --takeovers 1 --crashes 0 --streams-only --administer repack_database \
		--expect lost_insert lost_update lost_delete

failover: ## run torture's workload on a Patroni cluster whose primaries are killed, frozen and cut off (LONG=1, SEED=N)
	@$(TORTURE_SANDBOX) --need 'patroni python3-etcd etcd-server iproute2 nftables' -- \
		test/torture/failover.py $(TORTURE_SEED) $(FAILOVER_SIZE)

pooling: ## run torture's workload through PgBouncer in transaction mode (LONG=1, SEED=N)
	@$(TORTURE_SANDBOX) --need pgbouncer -- test/torture/torture.py $(TORTURE_SEED) $(POOLING_SIZE) --pooled
