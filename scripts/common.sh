# shellcheck shell=bash
# Sourced by the scripts in scripts/ and e2e/: strict mode, the repository's root, and messages.
set -euo pipefail
shopt -s inherit_errexit 2>/dev/null || true # The bash of macOS lacks it, and must get as far as the reason to stop.

# shellcheck disable=SC2034 # Read by the scripts that source this file.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "$*" >&2; }

fail() {
  say "error: $*"
  exit 1
}

# Cargo.toml is the one place that names the version.
project_version() { sed -n 's/^version = "\(.*\)"/\1/p' "$repository/Cargo.toml"; }

# tar with fixed owners, times and order, so that the same files give the same bytes.
archive() { tar --create --format=gnu --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 --mode=a+rX "$@"; }

# What images and krew call an architecture that `uname -m` names.
go_architecture() {
  case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) fail "no image architecture is known for $1" ;;
  esac
}

# A short hash of standard input.
digest() { sha256sum | cut -c1-12; }
