# The Java library, beside the real Kafka and Debezium, and the benchmark of both languages' clients.

.PHONY: test-java test-kafka-java test-debezium bench-clients bench-clients-smoke
CI_TARGETS += test-java test-kafka-java test-debezium bench-clients-smoke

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

BENCH_CLIENTS = $(call with_java,kafka spark,--out build/bench \
	$(addprefix --set ,$(filter-out plan_cache%,$(BENCH_SETTINGS)))) bench/clients

bench-clients: ## measure the Kafka loaders and the Spark sink, about 10 minutes (ONLY=kafka, java or spark; RECORD=1)
	@$(BENCH_CLIENTS) $(ONLY:%=--only %) $(PATIENCE:%=--patience %)
	@$(if $(BENCH_RECORDS),cp build/bench/speed.md docs/reference/)

bench-clients-smoke: ## run those on small inputs, only to check the rows
	@$(BENCH_CLIENTS) --smoke
