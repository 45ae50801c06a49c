# shellcheck shell=bash disable=SC2034 # The scripts that source this file read its variables.
# Where a release's image and chart live, from IMAGE. `dist` writes these names into its files, and `publish` pushes there.

version=$(project_version)
image_name=${IMAGE:-}
image_name=${image_name%":$version"}
# Another tag would change the chart, and so replace the one that was published as this version.
[[ ${image_name##*/} != *[:@]* ]] || fail "IMAGE is \"$IMAGE\"; leave the tag out, since it is the version in Cargo.toml"
[[ $image_name =~ ^(localhost|[a-z0-9-]+[.:][a-z0-9.:-]+)(/[a-z0-9._-]+)+$ ]] ||
  fail "IMAGE is \"$image_name\"; give the image's name in lower case with its registry, such as IMAGE=ghcr.io/example/podtailor"
image=$image_name:$version
charts=oci://${image_name%/*}/charts
dist=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-$repository/target}")/dist
