name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian 12 has PostgreSQL 15, and the versions of the formatters that the tree is formatted with.
    container:
      image: debian:12
      options: --init --shm-size=1g
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test builds the last release
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: outputs
          path: build/out
