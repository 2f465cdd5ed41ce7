#!/usr/bin/env bash
# Installs Terraform's AWS provider into $TOOLS_DIR/terraform-aws (default:
# .tools/terraform-aws), for the managed node group example's test.
set -euo pipefail

package=terraform-provider-aws=6.46.0
dir=$(realpath -m "${TOOLS_DIR:-$(dirname "$0")/../../.tools}")/terraform-aws

if [[ -f $dir/.installed && $(<"$dir/.installed") == "$package" ]]; then exit 0; fi
echo "Installing $package"
rm -rf "$dir"
micromamba create --yes --quiet --prefix "$dir" --no-deps --override-channels --channel conda-forge "$package"
echo "$package" >"$dir/.installed"
