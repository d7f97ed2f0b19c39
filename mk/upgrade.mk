# An upgrade from the last release's real library, which is built from this clone's history.

.PHONY: test-upgrade
CI_TARGETS += test-upgrade

test-upgrade: ## upgrade from the last release while workers load (needs the git history)
	@git cat-file -e '$(LAST_RELEASE)^{commit}' 2>/dev/null || { \
		echo 'test-upgrade builds commit $(LAST_RELEASE), which is not here.' \
			'Run it in a git clone, after "git fetch --unshallow" if that is shallow.' >&2; exit 1; }
	@old=$$(scripts/build-revision $(LAST_RELEASE)) && $(SANDBOX) --need python --server --set fsync=off --in "$$old" \
		--env PYTHONPATH=test/lib:test/clients -- test/releases/live_upgrade.py -v
