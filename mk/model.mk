.PHONY: model model-smoke
model: ## compare the catalog with a model over random histories (OPERATIONS=1000000, SEED=1)
	@$(SANDBOX) --need python --server --set fsync=off -- \
		test/model/run.py --operations $(or $(OPERATIONS),1000000) --seed $(or $(SEED),1)

model-smoke: ## a run of the model that is just long enough to reach every rule
	@$(MAKE) --no-print-directory model OPERATIONS=21000

CI_TARGETS += model-smoke
