# Packages hold the last commit, not the working tree. Their version is filled in from ckpt.control.
RELEASE = ckpt-$(EXTVERSION)

.PHONY: dist deb image test-packages test-image test-minimal-root

dist: ## write the PGXN archive to dist/
	@scripts/install-packages git
	@mkdir -p dist build
	sed 's/@VERSION@/$(EXTVERSION)/' META.json.in > build/META.json
	git archive --prefix=$(RELEASE)/ --add-file=build/META.json --output=dist/$(RELEASE).zip HEAD

deb: ## write a Debian package to dist/ for each PostgreSQL whose headers are installed (PG= for one)
	@scripts/build-deb $(EXTVERSION)

image: ## write an OCI image for CloudNativePG to dist/ (PG= for a version after 18)
	@scripts/build-image $(EXTVERSION)

test-packages: dist deb ## install the archive, the Debian package and a clone, and use each
	@rm -rf build/packages && git clone --quiet --bare --no-hardlinks . build/packages/ckpt.git
	@cp dist/$(RELEASE).zip dist/postgresql-*-ckpt_$(EXTVERSION)-*.deb build/packages
	@$(SANDBOX) --need 'test pgxnclient unzip' --in build/packages -- test/run test/deploy/packages/install.pl

test-image: ## unpack the image, and use it through PostgreSQL 18's extension_control_path
	@PG=18 scripts/build-image $(EXTVERSION)
	@rm -rf build/packages && mkdir build/packages && cp dist/$(RELEASE)-pg18-*.oci.tar build/packages
	@$(call run_tests,test/deploy/packages/image.pl,PG=18 $(SANDBOX) --in build/packages)

test-minimal-root: ## install all three by the manual's commands, on a minimal Debian (needs root; slow)
	@test/deploy/packages/minimal-root
