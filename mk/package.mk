# Packages hold the last commit, not the working tree. Their version is filled in from ckpt.control.
RELEASE = ckpt-$(EXTVERSION)

.PHONY: dist deb test-packages test-minimal-root

dist: ## write the PGXN archive to dist/
	@scripts/install-packages git
	@mkdir -p dist build
	sed 's/@VERSION@/$(EXTVERSION)/' META.json.in > build/META.json
	git archive --prefix=$(RELEASE)/ --add-file=build/META.json --output=dist/$(RELEASE).zip HEAD

deb: ## write the Debian package to dist/
	@scripts/build-deb $(EXTVERSION)

test-packages: dist deb ## install the archive, the Debian package and a clone, and use each
	@rm -rf build/packages && git clone --quiet --bare --no-hardlinks . build/packages/ckpt.git
	@cp dist/$(RELEASE).zip dist/postgresql-*-ckpt_$(EXTVERSION)-*.deb build/packages
	@$(SANDBOX) --need 'test pgxnclient unzip' --in build/packages -- test/run test/packaging/install.pl

test-minimal-root: ## install all three by the manual's commands, on a minimal Debian (needs root; slow)
	@test/packaging/minimal-root
