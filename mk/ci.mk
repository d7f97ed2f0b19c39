# What .ci/run runs, in groups of a few minutes each. The GitHub workflow has a job for each of CI_GROUPS.
# The other files add their short runs to CI_TARGETS, and whatever no group claims falls to the group "other".
CI_GROUPS = lint $(PG_VERSIONS:%=pg%) packages checkers crashes python java other

claim = $(filter $(1),$(CI_TARGETS))
CI_lint = lint
CI_packages = test-packages test-sandbox $(call claim,test-make test-upgrade test-pg-upgrade test-replication test-ops)
CI_checkers = $(call claim,fuzz-% differential test-%schema ubsan)
CI_crashes = $(call claim,torture% failover% pooling)
CI_python = $(call claim,test-python test-kafka test-spark test-meltano demo-kafka)
CI_java = $(call claim,test-%java test-debezium bench-clients-smoke)
CI_other = $(filter-out $(foreach group,$(filter-out other,$(CI_GROUPS)),$(CI_$(group))),$(CI_TARGETS))

# It needs root, so it runs only when it is named.
CI_minimal-root = test-minimal-root

.PHONY: ci-targets ci-groups ci-group

ci-targets:
	@echo $(CI_TARGETS)

ci-groups:
	@echo $(CI_GROUPS)

ci-group:
	@echo $(CI_$(GROUP))
