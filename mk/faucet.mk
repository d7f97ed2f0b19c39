# The guide to faucet, with faucet's published crates as the client.

.PHONY: test-faucet
CI_TARGETS += test-faucet

test-faucet: ## test the trigger for faucet with its own Rust crates (K=WORD for some tests)
	@client=$$(test/clients/faucet/build) && $(SANDBOX) --need python --server --set fsync=off \
		--env FAUCET_CLIENT="$$client" -- env PYTHONPATH=test/lib:test/clients test/clients/faucet/guide.py -v $(K:%=-k %)
