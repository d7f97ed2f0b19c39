# shellcheck shell=bash
# Shared by the scripts: messages, the checkout's place, and which PostgreSQL to use.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
oldest_major=15 newest_major=19
supported="PostgreSQL $oldest_major to $newest_major"

say() { printf '%s\n' "$*" >&2; }

die() {
    say "${0##*/}: $*"
    exit 1
}

is_supported() { [[ $1 =~ ^[0-9]+$ ]] && (($1 >= oldest_major && $1 <= newest_major)); }

# major_of PG_CONFIG
major_of() { "$1" --version | grep -oE '[0-9]+' | head -n 1; }

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
    exit 2
}

# Root's cache has to be readable by the unprivileged user who runs the server.
cache_dir() {
    if [[ -n ${CKPT_CACHE:-} ]]; then
        echo "$CKPT_CACHE"
    elif ((EUID == 0)); then
        echo /var/cache/ckpt
    else
        echo "${XDG_CACHE_HOME:-$HOME/.cache}/ckpt"
    fi
}

# The newest supported Debian server that is installed, or else the one that the distribution offers.
debian_major() {
    local major
    major=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | cut -d/ -f5 |
        grep -xF "$(seq "$oldest_major" "$newest_major")" | tail -n 1) ||
        major=$(apt-cache depends postgresql 2>/dev/null | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
    echo "$major"
}

# Prints the pg_config that PG or PG_CONFIG selects. Debian's may not be installed yet.
selected_pg_config() {
    local found
    if [[ -n ${PG:-} ]]; then
        pg_config_of "$PG"
    elif [[ -n ${PG_CONFIG:-} && $PG_CONFIG != pg_config && $PG_CONFIG != /usr/bin/pg_config ]]; then
        echo "$PG_CONFIG"
    elif found=$(command -v pg_config) && [[ ! $found -ef /usr/bin/pg_config || ! -f /etc/debian_version ]]; then
        echo "$found"
    else
        echo "/usr/lib/postgresql/$(debian_major)/bin/pg_config"
    fi
}

# The pg_config of a major version: the distribution's own if it has that version, else conda-forge's.
pg_config_of() {
    if [[ $1 == "$(debian_major)" ]] || { is_supported "$1" && [[ -x /usr/lib/postgresql/$1/bin/postgres ]]; }; then
        echo "/usr/lib/postgresql/$1/bin/pg_config"
    else
        conda_pg_config "$1"
    fi
}

conda_pg_config() {
    local prefix
    is_supported "$1" || die "ckpt supports $supported, and not \"$1\""
    prefix=$("$checkout/scripts/conda-env" "pg$1" "postgresql=$1") || exit
    echo "$prefix/bin/pg_config"
}
