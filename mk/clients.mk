# The examples for drivers, and the PL/Proxy set-up. Their tests need packages that "make test" does not.

.PHONY: test-workers test-cdc test-plproxy bench-plproxy

NODE_DRIVER = examples/node/node_modules/pg/package.json

$(NODE_DRIVER): examples/node/package.json
	@scripts/install-packages node
	npm install --prefix examples/node --silent --no-package-lock --ignore-scripts
	@touch $@

test-workers: $(NODE_DRIVER) ## test the Python, Java and Node.js workers (K=WORD for some tests)
	@$(SANDBOX) --need 'python java node' --server --set fsync=off -- test/clients/workers.py -v $(K:%=-k %)

test-cdc: ## test the change-data-capture example (K=WORD for some tests)
	@$(SANDBOX) --need 'python postgresql-MAJOR-wal2json' --server --set fsync=off --set wal_level=logical \
		-- test/clients/cdc.py -v $(K:%=-k %)

test-plproxy: ## test the PL/Proxy set-up over two shards
	@$(SANDBOX) --need 'test postgresql-MAJOR-plproxy' -- test/run test/clients/plproxy.pl

bench-plproxy: ## measure a call through PL/Proxy against a direct one
	@$(SANDBOX) --need postgresql-MAJOR-plproxy --server -- bench/plproxy

# The Python package, beside the real Kafka, Spark and Meltano.

.PHONY: test-python test-cli test-kafka test-spark test-meltano demo-kafka status-picture

# $(call with_python,REQUIREMENTS,SANDBOX OPTIONS) COMMAND: runs it with those packages, and the jars if it needs them.
with_python = python=$$(scripts/python-env core $(1)) && \
	jars=$(if $(filter kafka spark,$(1)),$$(scripts/test-jars broker)) && \
	$(SANDBOX) --server --env CKPT_JARS="$$jars" $(2) -- test/clients/with-package "$$python"
UNITTEST = python -W ignore::ResourceWarning -m unittest discover -v $(K:%=-k %) -s

test-python: ## test the Python package's core and its installation (K=WORD for some tests)
	@$(call with_python,sqlalchemy,--need 'git pgbouncer' --set fsync=off) $(UNITTEST) test/clients/core

test-cli: ## test the command pg-ckpt (K=WORD for some tests)
	@$(call with_python,cli kafka,--set fsync=off) $(UNITTEST) test/clients/cli

test-kafka: ## test the Kafka consumer on a real broker (K=WORD; ROUNDS= for more faults)
	@$(call with_python,kafka,--env ROUNDS=$(ROUNDS) --set fsync=off) $(UNITTEST) test/clients/kafka

test-spark: ## test the Spark sink on real Spark (K=WORD)
	@$(call with_python,spark,--set fsync=off) $(UNITTEST) test/clients/spark

test-meltano: ## test the state backend with the real meltano command (K=WORD)
	@$(call with_python,meltano,--set fsync=off) $(UNITTEST) test/clients/meltano

demo-kafka: ## load a topic from a real broker, kill a consumer mid-stream, and count the rows and the rejects
	@$(call with_python,kafka) python -u examples/kafka/demo.py

status-picture: ## draw the README's picture of pg-ckpt status
	@$(call with_python,cli) sh -c 'scripts/status-picture "$$CKPT_OUT/status.svg"'
	@cp build/out/status.svg docs/guides/

# The Java library, beside the real Kafka and Debezium, and the benchmark of both languages' clients.

.PHONY: test-java test-kafka-java test-debezium bench-clients bench-clients-smoke

free_port = scripts/install-packages python3 >&2 && \
	python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'

# $(call with_java,PYTHON REQUIREMENTS,SANDBOX OPTIONS) COMMAND: as with_python, and with the library compiled.
# JDBC has no Unix sockets, so this server also listens on a free loopback port.
with_java = classes=$$(scripts/test-jars java) && port=$$($(free_port)) && \
	$(call with_python,$(1),--env PGPORT=$$port --set port=$$port --set listen_addresses=127.0.0.1 $(2)) \
	test/clients/with-classes "$$classes"

test-java: ## test the Java library's core, and its jar in a fresh Maven project
	@test/clients/java/fresh-project build/fresh-project
	@$(call with_java,,--in build/fresh-project --set fsync=off) $(UNITTEST) test/clients/java

test-kafka-java: ## the scenarios of test-kafka for the Java consumer (K=WORD; ROUNDS= for every protocol)
	@$(call with_java,kafka,--env CLIENT=java --env ROUNDS=$(ROUNDS) --set fsync=off) $(UNITTEST) test/clients/kafka

test-debezium: ## test the offset store and the loader on Debezium's real engine (K=WORD; ROUNDS= for more faults)
	@$(call with_java,,--env ROUNDS=$(ROUNDS) --set fsync=off) $(UNITTEST) test/clients/debezium

BENCH_CLIENTS = $(call with_java,cli kafka spark,--need pgloader --out build/bench \
	$(addprefix --set ,$(filter-out plan_cache%,$(BENCH_SETTINGS)))) bench/clients

bench-clients: ## measure the clients, about 10 minutes (ONLY=load, fingerprint, command, kafka, into, java or spark; RECORD=1)
	@$(BENCH_CLIENTS) $(ONLY:%=--only %) $(PATIENCE:%=--patience %)
	@$(if $(BENCH_RECORDS),cp build/bench/speed.md docs/reference/)

bench-clients-smoke: ## run those on small inputs, only to check the rows
	@$(BENCH_CLIENTS) --smoke

# The guide to faucet, with faucet's published crates as the client.

.PHONY: test-faucet

test-faucet: ## test the trigger for faucet with its own Rust crates (K=WORD for some tests)
	@client=$$(test/clients/faucet/build) && $(SANDBOX) --need python --server --set fsync=off \
		--env FAUCET_CLIENT="$$client" -- env PYTHONPATH=test/lib:test/clients test/clients/faucet/guide.py -v $(K:%=-k %)
