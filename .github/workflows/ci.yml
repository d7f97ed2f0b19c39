name: CI

on:
  push:
    branches: [main]
  pull_request:
  # Started by hand, it runs the checks for a release instead.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-latest
    # Debian 12 has PostgreSQL 15, and the versions of the formatters that the tree is formatted with.
    container:
      image: debian:12
      # Docker's defaults forbid the namespaces, the mounts and the nftables rules of the checks for a release.
      options: >-
        --init --shm-size=1g
        ${{ github.event_name == 'workflow_dispatch' && '--privileged' || '' }}
    timeout-minutes: 180
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git make
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test builds the last release
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE/.git"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - if: github.event_name != 'workflow_dispatch'
        run: .ci/run
      # The network partitions are made in a user namespace, which Ubuntu's kernel grants only to root by default.
      - if: github.event_name == 'workflow_dispatch'
        run: |
          setting=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
          if [ -e "$setting" ]; then echo 0 >"$setting"; fi
          make release-check test-minimal-root
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: outputs
          path: build/out
