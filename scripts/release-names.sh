# shellcheck shell=bash disable=SC2034 # The scripts that source this file read its variables.
# Where a release lives, from REPOSITORY and IMAGE. `dist` writes these names into its files, and `publish` pushes there.

version=$(project_version)
[[ ${REPOSITORY:-} =~ ^https?://[A-Za-z0-9._:/-]*[A-Za-z0-9_]$ ]] ||
  fail "REPOSITORY is \"${REPOSITORY:-}\"; give the project's address, such as REPOSITORY=https://github.com/example/podtailor"
[[ ${IMAGE:-} =~ ^([a-z0-9.:-]+(/[a-z0-9._-]+)+)(:([A-Za-z0-9_][A-Za-z0-9._-]*))?$ ]] ||
  fail "IMAGE is \"${IMAGE:-}\"; give the image's name in lower case with its registry, such as IMAGE=ghcr.io/example/podtailor"
image_name=${BASH_REMATCH[1]}
image_tag=${BASH_REMATCH[4]:-$version}
charts=oci://${image_name%/*}/charts
downloads=$REPOSITORY/releases/download/v$version
dist=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-$repository/target}")/dist
