#!/usr/bin/env bash
# Installs one kubelet for each Kubernetes version that our checks are compared
# with, as $TOOLS_DIR/bin/kubelet-1.30 and so on (default: .tools/bin).
set -euo pipefail

versions=(1.30.3 1.31.4 1.32.3 1.33.4 1.34.3)

tools=$(realpath -m "${TOOLS_DIR:-$(dirname "$0")/../../.tools}")
mkdir -p "$tools/bin" "$tools/kubelets"
for version in "${versions[@]}"; do
  kubelet=$tools/kubelets/$version
  if [[ ! -x $kubelet ]]; then
    echo "Installing kubelet $version"
    rm -rf "$kubelet.env"
    micromamba create --yes --quiet --no-deps --prefix "$kubelet.env" \
      --override-channels --channel conda-forge "kubernetes-node=$version"
    mv "$kubelet.env/bin/kubelet" "$kubelet"
    rm -r "$kubelet.env"
  fi
  ln -sf "$kubelet" "$tools/bin/kubelet-${version%.*}"
done
