#!/usr/bin/env bash
# Packages the chart for a release, with the release's image as its default.
#
#   [DIST_DIR=dist] hack/package-chart.sh VERSION IMAGE_REPOSITORY
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# != 2)); then
  echo "usage: hack/package-chart.sh VERSION IMAGE_REPOSITORY, such as v1.2.3 registry.example.com/userdata-server" >&2
  exit 2
fi
version=$1 repository=$2

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
cp -R charts/userdata-server "$staging/"
sed -e '/# No image is published/d' -e "s|registry\.invalid/.*|$repository|" \
  charts/userdata-server/values.yaml >"$staging/userdata-server/values.yaml"
helm package "$staging/userdata-server" --version "${version#v}" --app-version "$version" --destination "${DIST_DIR:-dist}"
