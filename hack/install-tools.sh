#!/usr/bin/env bash
# Installs the tools for the end-to-end tests, lint and benchmarks, and links
# each into $TOOLS_DIR/bin (default: .tools/bin). Needs Debian 12 and
# micromamba, and root if a Debian package is missing.
set -euo pipefail

debian_release=12

conda_packages=(
  etcd=3.4.16
  golangci-lint=2.12.2
  kubernetes-client=1.34.3
  kubernetes-helm=4.2.0
  kubernetes-server=1.34.3
  moto=5.1.22
  powershell=7.6.6
  python=3.12
  terraform=1.15.5
  terraform-provider-http=3.6.0
)
conda_programs=(
  bin/{etcd,golangci-lint,helm,moto_server,terraform}
  bin/{kube-apiserver,kube-controller-manager,kubeadm,kubectl,kubelet}
  # bin/pwsh is a wrapper that doesn't work through a link.
  powershell/pwsh
)

# Debian packages are pinned by the release and checked by upstream version,
# because each security update removes the previous revision from the archive.
system_packages=(
  awscli=2.9.19
  buildah=1.28.2
  ca-certificates
  curl=7.88.1
  git=2.39
  iproute2=6.1.0
  jq=1.6
  shellcheck=0.9.0
  systemd=252
  tinyproxy-bin=1.11.1
  wrk=4.1.0
  # For the boot tests. Ignition links with libblkid.
  e2fsprogs gcc libblkid-dev mmdebstrap=1.3.5 qemu-system-x86=7.2
  # What cloud-init imports.
  python3-{configobj,jinja2,jsonpatch,jsonschema,netifaces,oauthlib,requests,serial,yaml}
)
system_programs=(aws buildah curl git jq qemu-system-x86_64 shellcheck systemd-analyze tinyproxy wrk)

# Installing these would enable a service, so they are only unpacked.
unpacked_packages=(
  cloud-init=22.4.2
  containerd=1.6.20
  prometheus=2.42.0
  runc=1.1.5
)
unpacked_programs=(bin/containerd bin/containerd-shim-runc-v2 bin/promtool sbin/runc)

die() {
  echo "install-tools: $*" >&2
  exit 1
}

# is_current DIR PACKAGE... succeeds if DIR was completed for these packages.
# The path counts too, as conda writes it into the programs it installs.
is_current() {
  [[ -f $1/.installed && $(<"$1/.installed") == "$*" ]]
}

mark_current() {
  echo "$*" >"$1/.installed"
}

# check_version NAME[=UPSTREAM] DEBIAN_VERSION
check_version() {
  [[ $1 == *=* ]] || return 0
  local wanted=${1#*=} without_epoch=${2#*:}
  [[ $without_epoch == "$wanted"[-.+~]* ]] || die "${1%=*} is at $2, but $wanted is expected"
}

update_apt_once() {
  [[ -z ${apt_updated:-} ]] || return 0
  # Without root, the lists that are already there have to do.
  if ((EUID == 0)); then apt-get update -qq; fi
  apt_updated=true
}

check_prerequisites() {
  local release
  # shellcheck source=/dev/null
  release=$(. /etc/os-release && echo "$ID ${VERSION_ID:-}")
  [[ $release == "debian $debian_release" ]] ||
    die "the packages are pinned to Debian $debian_release, and this is $release"
  is_current "$tools/conda" "${conda_packages[@]}" || command -v micromamba >/dev/null ||
    die "micromamba is not on PATH: install it, then run this again"
}

install_conda_packages() {
  if is_current "$tools/conda" "${conda_packages[@]}"; then return; fi
  echo "Installing ${conda_packages[*]}"
  rm -rf "$tools/conda"
  micromamba create --yes --quiet --prefix "$tools/conda" \
    --override-channels --channel conda-forge "${conda_packages[@]}"
  mark_current "$tools/conda" "${conda_packages[@]}"
}

install_system_packages() {
  local package missing=()
  for package in "${system_packages[@]%=*}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    ((EUID == 0)) || die "run as root to install ${missing[*]}"
    echo "Installing ${missing[*]}"
    update_apt_once
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
  fi
  for package in "${system_packages[@]}"; do
    check_version "$package" "$(dpkg-query -W -f '${Version}' "${package%=*}")"
  done
}

unpack_packages() {
  if is_current "$tools/debian" "${unpacked_packages[@]}"; then return; fi
  echo "Unpacking ${unpacked_packages[*]}"
  update_apt_once
  local package archive downloads=$tools/debian/downloads
  rm -rf "$tools/debian"
  mkdir -p "$downloads"
  # apt drops privileges to download, and warns if it then can't write.
  if ((EUID == 0)); then chown _apt "$downloads"; fi
  (cd "$downloads" && apt-get download -qq "${unpacked_packages[@]%=*}")
  for package in "${unpacked_packages[@]}"; do
    archive=("$downloads/${package%=*}"_*.deb)
    check_version "$package" "$(dpkg-deb --field "${archive[0]}" Version)"
    dpkg-deb --extract "${archive[0]}" "$tools/debian"
  done
  rm -r "$downloads"
  mark_current "$tools/debian" "${unpacked_packages[@]}"
}

link_programs() {
  local program
  mkdir -p "$tools/bin"
  for program in \
    "${conda_programs[@]/#/"$tools/conda/"}" \
    "${system_programs[@]/#//usr/bin/}" \
    "${unpacked_programs[@]/#/"$tools/debian/usr/"}"; do
    [[ -x $program ]] || die "$program is missing: remove $tools and run this again"
    ln -sf "$program" "$tools/bin/"
  done
}

tools=$(realpath -m "${TOOLS_DIR:-$(dirname "$0")/../.tools}")
check_prerequisites
install_conda_packages
install_system_packages
unpack_packages
link_programs
