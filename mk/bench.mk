# The data fits in shared buffers, and no checkpoint or vacuum falls into one contender's turn.
# The baselines never plan a statement twice.
BENCH_SETTINGS = shared_buffers=2GB max_wal_size=6GB checkpoint_timeout=1h autovacuum=off work_mem=64MB jit=off \
	max_parallel_workers_per_gather=0 synchronous_commit=off plan_cache_mode=force_generic_plan
BENCH_RUN = $(SANDBOX) --need 'python postgresql-MAJOR-jsquery' --server $(BENCH_SETTINGS:%=--set %) \
	$(BENCH_INPUTS) --out build/bench -- bench/run --only '$(ONLY)' $(CLOCK:%=--clock %) $(PATIENCE:%=--patience %)
BENCH_RECORDS = $(and $(RECORD),$(if $(ONLY)$(CLOCK),$(error RECORD takes a whole run by the wall clock),yes))

# $(call with_peers,REGISTRIES) goes before a run that may need the other JSON Schema validators.
with_peers = peers=$$(bench/peers/install $(if $(filter s% *%,$(or $(ONLY),*)),$(1))) &&
bench bench-smoke: BENCH_INPUTS = --env CKPT_PEERS="$$peers" $(if $(SETS),--in '$(SETS)/.')
bench-release: BENCH_INPUTS = --in "$$other"

.PHONY: bench bench-scale bench-release bench-smoke bench-release-smoke

bench: ## measure speed beside the baselines, about 10 minutes (ONLY='valid*' for some; SETS=FOLDER; RECORD=1 updates docs/)
	@$(call with_peers,npm cargo) $(BENCH_RUN) speed
	@$(if $(BENCH_RECORDS),cp build/bench/speed.md build/bench/speed.svg docs/reference/,echo 'The chart is build/bench/speed.svg.')

bench-scale: ## measure how times grow with size, and the calls per second of one server (ONLY=, RECORD=1)
	@$(BENCH_RUN) scale
	@$(if $(BENCH_RECORDS),cp build/bench/speed.md docs/reference/)

bench-release: ## time the rows of "make bench" beside the last release, about 12 minutes (REV= for another commit; ONLY=)
	@other=$$(scripts/build-revision '$(or $(REV),$(LAST_RELEASE))') && $(BENCH_RUN) $(SMOKE) release

bench-smoke: ## run every benchmark on small inputs, only to check that the contenders agree
	@$(call with_peers,npm) $(BENCH_RUN) --smoke speed scale

# Apart from bench-smoke, which also runs in an unpacked archive, where there is no git history.
bench-release-smoke: ## check that bench-release runs
	@$(MAKE) --no-print-directory bench-release SMOKE=--smoke ONLY='cut schema-insert'
