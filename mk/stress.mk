# The targets of test/stress: crashes, the model, fuzzing and the other checkers.

# LONG=1 selects the long runs of docs/internals/torture.md, and SEED another run.
TORTURE_SEED = --seed $(SEED)
TORTURE_SIZE = $(if $(LONG),--commits 1000000 --takeovers 10000 --crashes 200 --losses 20 --minutes 240,\
	--commits 8000 --takeovers 80 --crashes 5 --losses 1 --sabotage)
POOLING_SIZE = $(if $(LONG),--commits 100000 --takeovers 1000 --crashes 20 --losses 3 --minutes 60,\
	--commits 5000 --takeovers 60 --crashes 3 --losses 1)
FAILOVER_SIZE = $(if $(LONG),--primaries 30 --minutes 120 --require-partitions,--primaries 3)
CONTROL_SIZE = --commits 1500 --takeovers 40 --crashes 1

# The history and the logs of a run are left in build/out/TARGET.
TORTURE_SANDBOX = $(SANDBOX) --out build/out/$@ --need 'python python3-psutil'
REPACK_SANDBOX = $(TORTURE_SANDBOX) --need postgresql-MAJOR-repack

.PHONY: torture torture-bare torture-unfenced torture-unguarded torture-untriggered failover pooling

torture: ## copy rows while workers err, servers are killed and restored and tables are rebuilt, and check the result (LONG=1, SEED=N)
	@$(REPACK_SANDBOX) -- test/stress/torture/torture.py $(TORTURE_SEED) $(TORTURE_SIZE) --administer all

torture-bare: ## show that the torture checker rejects a loader on bare tables
	@$(TORTURE_SANDBOX) -- test/stress/torture/torture.py $(TORTURE_SEED) $(CONTROL_SIZE) \
		--loader bare --streams-only --expect duplicate_row stale_commit

torture-unfenced: ## show that the torture checker rejects a build that checks no fence or pause, and waits for no claim
	@mkdir -p build
	@test/stress/torture/break-build unfenced >build/unfenced.patch
	@$(TORTURE_SANDBOX) --patch build/unfenced.patch -- test/stress/torture/torture.py $(TORTURE_SEED) $(CONTROL_SIZE) \
		--expect stale_commit token_fell stale_write tokenless_write write_while_paused overtaken_write

torture-unguarded: ## show that the torture checker rejects a build whose guards notice no write
	@mkdir -p build
	@test/stress/torture/break-build unguarded >build/unguarded.patch
	@$(TORTURE_SANDBOX) --patch build/unguarded.patch -- test/stress/torture/torture.py $(TORTURE_SEED) $(CONTROL_SIZE) \
		--streams-only --expect duplicate_row duplicate_file mistyped_key_made \
		$(addprefix landed_,forgotten_call only_a_check undone_call mistyped_key blind_retry)

torture-untriggered: ## show that the torture checker rejects a build whose writes fire no triggers
	@mkdir -p build
	@test/stress/torture/break-build untriggered >build/untriggered.patch
	@$(REPACK_SANDBOX) --patch build/untriggered.patch -- test/stress/torture/torture.py $(TORTURE_SEED) \
		--commits 1 --takeovers 1 --crashes 0 --streams-only --administer repack_database \
		--expect lost_insert lost_update lost_delete

failover: ## run torture's workload on a Patroni cluster whose primaries are killed, frozen and cut off (LONG=1, SEED=N)
	@$(TORTURE_SANDBOX) --need 'patroni python3-etcd etcd-server iproute2 nftables' -- \
		test/stress/torture/failover.py $(TORTURE_SEED) $(FAILOVER_SIZE)

pooling: ## run torture's workload through PgBouncer in transaction mode (LONG=1, SEED=N)
	@$(TORTURE_SANDBOX) --need pgbouncer -- test/stress/torture/torture.py $(TORTURE_SEED) $(POOLING_SIZE) --pooled

.PHONY: model model-smoke
model: ## compare the catalog with a model over random histories (OPERATIONS=1000000, SEED=1)
	@$(SANDBOX) --need python --server --set fsync=off -- \
		test/stress/model/run.py --operations $(or $(OPERATIONS),1000000) --seed $(SEED)

model-smoke: ## a run of the model that is just long enough to reach every rule
	@$(MAKE) --no-print-directory model OPERATIONS=33000

# Fuzzing, memory checkers, coverage and limits. docs/internals/checking.md describes them.

.PHONY: fuzz fuzz-short fuzz-codecs fuzz-server fuzz-schemas differential ubsan asan coverage limits test-schema

SEED ?= 1
CODEC_INPUTS = 10000000
SERVER_INPUTS = 500000
SCHEMAS = 2000
PATTERNS = 4000
DOCUMENTS = 3000
TEXTS = 10000

# The server's own -fwrapv would hide signed overflow.
UNDEFINED = -fsanitize=undefined -fno-sanitize-recover=all -fno-wrapv -fno-omit-frame-pointer
UBSAN_SANDBOX = EXTRA_CFLAGS='$(UNDEFINED)' $(SANDBOX) --env UBSAN_OPTIONS=print_stacktrace=1

# Debian's server hangs with ASan preloaded, and conda-forge's does not.
REDZONES = -Wl,--wrap=palloc,--wrap=palloc0,--wrap=pg_detoast_datum,--wrap=pg_detoast_datum_packed
ASAN_SANDBOX = PG=$(or $(PG),18) EXTRA_CFLAGS='$(UNDEFINED) -fsanitize=address' \
	EXTRA_LDFLAGS='$(REDZONES) $$(CPPFLAGS) $(CURDIR)/test/stress/checkers/redzones.c' \
	$(SANDBOX) --env LD_PRELOAD="$$(gcc -print-file-name=libasan.so)" --env ASAN_OPTIONS=detect_leaks=0

COVERAGE_SANDBOX = EXTRA_CFLAGS='--coverage -O0' $(SANDBOX) --need gcovr

fuzz: fuzz-codecs fuzz-server fuzz-schemas ## fuzz all that ckpt parses, under ASan and UBSan (SEED=, CODEC_INPUTS=, SERVER_INPUTS=)

fuzz-short: CODEC_INPUTS = 400000
fuzz-short: SERVER_INPUTS = 20000
fuzz-short: fuzz ## fuzz with few inputs

fuzz-codecs: ## fuzz only the codecs, patterns and formats, outside the server
	@test/stress/fuzz/codecs $(SEED) $(CODEC_INPUTS)
	@test/stress/fuzz/arm/compare

fuzz-server: ## fuzz only the SQL functions
	@scripts/install-packages server
	@$(ASAN_SANDBOX) --server --need python -- test/stress/checkers/sanitized address \
		test/stress/fuzz/server.py --seed $(SEED) --inputs $(SERVER_INPUTS)

fuzz-schemas: ## fuzz only the JSON Schema compiler and runner
	@scripts/install-packages server
	@$(ASAN_SANDBOX) --server --need python -- test/stress/checkers/sanitized address \
		env PYTHONPATH=test/lib:test/stress/differential test/stress/fuzz/schemas.py --seed $(SEED) --inputs $$(($(SERVER_INPUTS) / 10))

PEER = build/differential/jsonschema_rs

$(PEER): test/stress/differential/requirements.txt
	@scripts/install-packages python python3-pip
	/usr/bin/python3 -m pip install --quiet --upgrade --only-binary :all: --target $(@D) --requirement $<
	@touch $@

differential: $(PEER) ## compare JSON Schema, patterns, canonical JSON and the JSON parser with other implementations (SEED=, SCHEMAS=, PATTERNS=, DOCUMENTS=, TEXTS=)
	@scripts/install-packages server
	@$(ASAN_SANDBOX) --server --need 'python node' --in $(<D) -- test/stress/checkers/sanitized address sh -ec ' \
		PYTHONPATH=test/lib:test/stress/fuzz:$$CKPT_IN test/stress/differential/schemas.py --seed $(SEED) --schemas $(SCHEMAS); \
		PYTHONPATH=test/lib test/stress/differential/json_input.py --seed $(SEED) --texts $(TEXTS); \
		test/stress/differential/patterns.py --seed $(SEED) --patterns $(PATTERNS); \
		PYTHONPATH=test/lib:$$CKPT_IN test/stress/differential/canonical.py --seed $(SEED) --documents $(DOCUMENTS)'

ubsan: ## run the tests under UBSan (T= for some)
	@$(call run_tests,$(SELECTED),$(UBSAN_SANDBOX) --server,test/stress/checkers/sanitized undefined)

asan: ## run the tests under ASan and UBSan, on PostgreSQL 18 (T= for some)
	@$(call run_tests,$(SELECTED),$(ASAN_SANDBOX) --server,test/stress/checkers/sanitized address)

coverage: ## run the tests, and fail if they reach under 95% of the lines of src/
	@$(call run_tests,$(SELECTED),$(COVERAGE_SANDBOX) --server,test/stress/checkers/covered 95)

limits: ## test the stated limits, timeouts, a full disk and a lack of memory
	@$(SANDBOX) --need test -- test/run test/stress/checkers/*.pl

AJV = test/stress/schema/node_modules/ajv/package.json

$(AJV): test/stress/schema/package.json
	@scripts/install-packages node
	npm install --prefix test/stress/schema --silent --no-package-lock --ignore-scripts
	@touch $@

test-schema: $(AJV) ## check json_schema with the validator Ajv
	@$(SANDBOX) --need node --server -- node test/stress/schema/check.mjs

# A test of maintenance commands that is too long for "make test".

.PHONY: test-locks

test-locks: ## run every catalog call against REINDEX, CREATE INDEX, CLUSTER and ALTER TABLE, in each order
	@$(call run_tests,test/stress/dba/locks.pl,$(SANDBOX) --env V=1)
