# The Python package, beside the real Kafka, Spark and Meltano.

.PHONY: test-python test-kafka test-spark test-meltano demo-kafka
CI_TARGETS += test-python test-kafka test-spark test-meltano demo-kafka

# $(call with_python,REQUIREMENTS,SANDBOX OPTIONS) COMMAND: runs it with those packages, and the jars if it needs them.
with_python = python=$$(scripts/python-env core $(1)) && \
	jars=$(if $(filter kafka spark,$(1)),$$(scripts/test-jars broker)) && \
	$(SANDBOX) --server --env CKPT_JARS="$$jars" $(2) -- test/clients/with-package "$$python"
UNITTEST = python -W ignore::ResourceWarning -m unittest discover -v $(K:%=-k %) -s

test-python: ## test the Python package's core and its installation (K=WORD for some tests)
	@$(call with_python,,--need 'git pgbouncer' --set fsync=off) $(UNITTEST) test/clients/core

test-kafka: ## test the Kafka consumer on a real broker (K=WORD; ROUNDS= for more faults)
	@$(call with_python,kafka,--env ROUNDS=$(ROUNDS) --set fsync=off) $(UNITTEST) test/clients/kafka

test-spark: ## test the Spark sink on real Spark (K=WORD)
	@$(call with_python,spark,--set fsync=off) $(UNITTEST) test/clients/spark

test-meltano: ## test the state backend with the real meltano command (K=WORD)
	@$(call with_python,meltano,--set fsync=off) $(UNITTEST) test/clients/meltano

demo-kafka: ## load a topic from a real broker, kill a consumer mid-stream, and count the rows
	@$(call with_python,kafka) python -u examples/kafka/demo.py
