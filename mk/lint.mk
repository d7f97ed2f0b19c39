LINTS = c shell python perl java js rust workflow arm

.PHONY: lint format $(LINTS:%=lint-%)

lint: ## run every linter, and compile for ARM (FILES= for some files; lint-c and so on for one language)
	@scripts/lint $(LINTS)

$(LINTS:%=lint-%): lint-%:
	@scripts/lint $*

format: ## reformat C, shell, Python, Perl, Java and Rust (FILES= for some files)
	@scripts/lint --fix c shell python perl java rust
