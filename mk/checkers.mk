# Fuzzing, memory checkers, coverage and limits. docs/internals/checking.md describes them.

.PHONY: fuzz fuzz-short fuzz-codecs fuzz-server fuzz-schemas differential ubsan asan coverage limits test-schema
CI_TARGETS += fuzz-short differential test-schema limits ubsan

SEED ?= 1
CODEC_INPUTS = 10000000
SERVER_INPUTS = 500000
SCHEMAS = 2000
PATTERNS = 4000
DOCUMENTS = 3000

# The server's own -fwrapv would hide signed overflow.
UNDEFINED = -fsanitize=undefined -fno-sanitize-recover=all -fno-wrapv -fno-omit-frame-pointer
UBSAN_SANDBOX = EXTRA_CFLAGS='$(UNDEFINED)' $(SANDBOX) --env UBSAN_OPTIONS=print_stacktrace=1

# Debian's server hangs with ASan preloaded, and conda-forge's does not.
REDZONES = -Wl,--wrap=palloc,--wrap=palloc0,--wrap=pg_detoast_datum,--wrap=pg_detoast_datum_packed
ASAN_SANDBOX = PG=$(or $(PG),18) EXTRA_CFLAGS='$(UNDEFINED) -fsanitize=address' \
	EXTRA_LDFLAGS='$(REDZONES) $$(CPPFLAGS) $(CURDIR)/test/checkers/redzones.c' \
	$(SANDBOX) --env LD_PRELOAD="$$(gcc -print-file-name=libasan.so)" --env ASAN_OPTIONS=detect_leaks=0

COVERAGE_SANDBOX = EXTRA_CFLAGS='--coverage -O0' $(SANDBOX) --need gcovr

fuzz: fuzz-codecs fuzz-server fuzz-schemas ## fuzz all that ckpt parses, under ASan and UBSan (SEED=, CODEC_INPUTS=, SERVER_INPUTS=)

fuzz-short: CODEC_INPUTS = 400000
fuzz-short: SERVER_INPUTS = 20000
fuzz-short: fuzz ## fuzz with few inputs, as CI does

fuzz-codecs: ## fuzz only the codecs, patterns and formats, outside the server
	@test/fuzz/codecs $(SEED) $(CODEC_INPUTS)

fuzz-server: ## fuzz only the SQL functions
	@scripts/install-packages server
	@$(ASAN_SANDBOX) --server --need python -- test/checkers/sanitized address \
		test/fuzz/server.py --seed $(SEED) --inputs $(SERVER_INPUTS)

fuzz-schemas: ## fuzz only the JSON Schema compiler and runner
	@scripts/install-packages server
	@$(ASAN_SANDBOX) --server --need python -- test/checkers/sanitized address \
		env PYTHONPATH=test/lib:test/differential test/fuzz/schemas.py --seed $(SEED) --inputs $$(($(SERVER_INPUTS) / 10))

PEER = build/differential/jsonschema_rs

$(PEER): test/differential/requirements.txt
	@scripts/install-packages python python3-pip
	/usr/bin/python3 -m pip install --quiet --upgrade --only-binary :all: --target $(@D) --requirement $<
	@touch $@

differential: $(PEER) ## compare JSON Schema, patterns and canonical JSON with other implementations (SEED=, SCHEMAS=, PATTERNS=, DOCUMENTS=)
	@scripts/install-packages server
	@$(ASAN_SANDBOX) --server --need 'python node' --in $(<D) -- test/checkers/sanitized address sh -ec ' \
		PYTHONPATH=test/lib:test/fuzz:$$CKPT_IN test/differential/schemas.py --seed $(SEED) --schemas $(SCHEMAS); \
		test/differential/patterns.py --seed $(SEED) --patterns $(PATTERNS); \
		PYTHONPATH=test/lib:$$CKPT_IN test/differential/canonical.py --seed $(SEED) --documents $(DOCUMENTS)'

ubsan: ## run the tests under UBSan (T= for some)
	@$(call run_tests,$(SELECTED),$(UBSAN_SANDBOX) --server,test/checkers/sanitized undefined)

asan: ## run the tests under ASan and UBSan, on PostgreSQL 18 (T= for some)
	@$(call run_tests,$(SELECTED),$(ASAN_SANDBOX) --server,test/checkers/sanitized address)

coverage: ## run the tests, and fail if they reach under 95% of the lines of src/
	@$(call run_tests,$(SELECTED),$(COVERAGE_SANDBOX) --server,test/checkers/covered 95)

limits: ## test the stated limits, timeouts, a full disk and a lack of memory
	@$(SANDBOX) --need test -- test/run test/checkers/*.pl

AJV = test/schema/node_modules/ajv/package.json

$(AJV): test/schema/package.json
	@scripts/install-packages node
	npm install --prefix test/schema --silent --no-package-lock --ignore-scripts
	@touch $@

test-schema: $(AJV) ## check json_schema with the validator Ajv
	@$(SANDBOX) --need node --server -- node test/schema/check.mjs
