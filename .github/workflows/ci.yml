name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  groups:
    runs-on: ubuntu-latest
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        shell: bash
        run: |
          groups=$(make --silent ci-groups)
          echo "names=$(jq -cR 'split(" ")' <<<"$groups minimal-root")" >>"$GITHUB_OUTPUT"

  run:
    name: ${{ matrix.group }}
    needs: groups
    strategy:
      fail-fast: false
      matrix:
        group: ${{ fromJSON(needs.groups.outputs.names) }}
    runs-on: ubuntu-latest
    # Debian 12 has PostgreSQL 15, and the versions of the formatters that the tree is formatted with.
    container:
      image: debian:12
      # Docker's defaults forbid the namespaces, the mounts and the nftables rules of these two groups.
      options: >-
        --init --shm-size=1g
        ${{ (matrix.group == 'crashes' || matrix.group == 'minimal-root') && '--privileged' || '' }}
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test builds the last release
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE/.git"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      # The network partitions are made in a user namespace, which Ubuntu's kernel grants only to root by default.
      - if: matrix.group == 'crashes'
        run: |
          setting=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
          if [ -e "$setting" ]; then echo 0 >"$setting"; fi
      - run: .ci/run ${{ matrix.group }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: outputs-${{ matrix.group }}
          path: build/out
