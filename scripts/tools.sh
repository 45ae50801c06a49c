# shellcheck shell=bash
# The programs that the checks and the local cluster need, fetched on first use into a cache of the project's own.
# Nothing is installed on the host, and nothing here needs root. Each `*_tools` function prints a folder.

tool_cache=${PODTAILOR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/podtailor}

common_tools() { cached common from_conda kubernetes-helm=4.2.0 kustomize=5.8.1 jq=1.8.2 shellcheck=0.11.0; }

helm3_tools() { cached helm3 from_conda kubernetes-helm=3.19.0; }

kyverno_tools() { cached kyverno from_conda kyverno-cli=1.17.1; }

argo_cd_tools() { cached argo-cd from_conda argocd-cli=3.4.3 redis-server; }

registry_tools() { cached registry from_debian docker-registry; }

valgrind_tools() { cached valgrind from_conda valgrind=3.27.1; }

lint_tools() { cached lint from_conda cargo-deny=0.19.0 actionlint=1.7.12; }

packing_tools() { cached packing from_conda tar=1.35 gzip=1.14 skopeo=1.22.0; }

qemu_tools() { cached qemu from_debian qemu-user-static; }

# Every program and library that shapes a released binary's bytes.
release_toolchain() {
  cached release-toolchain from_conda rust=1.95.0 rust-src=1.95.0 \
    gcc_impl_linux-{64,aarch64}=15.2.0 binutils_impl_linux-{64,aarch64}=2.45.1 sysroot_linux-{64,aarch64}=2.39
}

kubernetes_tools() {
  local version
  case $1 in
    1.30) version=1.30.3 ;;
    1.34) version=1.34.3 ;;
    *) fail "KUBERNETES is \"$1\"; use 1.30 or 1.34" ;;
  esac
  cached "kubernetes-$1" from_conda kubernetes-{server,node,client}="$version" etcd=3.4.16
}

# A distribution's archive keeps one version of each package, so these are pinned by the host's release.
debian_tools() {
  cached debian from_debian containerd runc containernetworking-plugins busybox-static iptables conntrack \
    prometheus lua5.1
}

# cached NAME FETCHER PACKAGE...: the folder's name covers the package list, so a changed pin is fetched afresh.
cached() {
  local name=$1 fetcher=$2 folder
  shift 2
  folder=$tool_cache/$name-$(echo "$*" | digest)
  if [[ ! -e $folder/.complete ]]; then
    mkdir -p "$tool_cache"
    (
      flock 9
      [[ -e $folder/.complete ]] && exit
      say "Fetching into $folder: $*"
      rm -rf "$folder"
      "$fetcher" "$folder" "$@" >&2
      touch "$folder/.complete"
    ) 9>"$tool_cache/lock"
  fi
  echo "$folder"
}

conda_program() {
  local program
  for program in micromamba mamba conda; do
    command -v "$program" && return
  done
  return 1
}

from_conda() {
  local folder=$1 conda
  shift
  conda=$(conda_program) || fail "micromamba, mamba or conda is needed to fetch $*; \`make unit\` works without"
  # With a home of its own, it adds nothing to the user's list of environments; the user's mirrors still apply.
  local settings=()
  [[ -f $HOME/.condarc ]] && settings+=("CONDARC=${CONDARC:-$HOME/.condarc}")
  [[ -f $HOME/.mambarc ]] && settings+=("MAMBARC=${MAMBARC:-$HOME/.mambarc}")
  mkdir -p "$tool_cache/conda"
  env HOME="$tool_cache/conda" CONDA_PKGS_DIRS="$tool_cache/conda/packages" "${settings[@]}" \
    "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
}

# Unpacks packages without installing them: Debian's containerd would replace Docker's, and start a service.
from_debian() {
  local folder=$1 libraries package directory program
  shift
  local apt=(-qq -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$folder"/{apt/lists/partial,usr/sbin,exported}
  apt-get "${apt[@]}" update
  # Library packages change their names between releases.
  mapfile -t libraries < <(apt-cache "${apt[@]}" depends iptables conntrack runc |
    sed -n 's/^ *Depends: \(lib.*\)/\1/p' | grep -vx libc6 | sort -u)
  # Newer releases moved promtool to a package of its own.
  [[ -n $(apt-cache "${apt[@]}" search --names-only '^promtool$') ]] && libraries+=(promtool)
  (cd "$folder/apt" && apt-get "${apt[@]}" download "$@" "${libraries[@]}")
  for package in "$folder"/apt/*.deb; do dpkg -x "$package" "$folder"; done
  for directory in bin sbin lib; do
    if [[ -d $folder/$directory ]]; then cp -a "$folder/$directory" "$folder/usr/"; fi
  done
  rm -rf "${folder:?}"/{apt,bin,sbin,lib,etc,var}
  for program in iptables{,-save,-restore} ip6tables{,-save,-restore}; do
    ln -sf xtables-nft-multi "$folder/usr/sbin/$program"
  done
  # Only these go on the tests' PATH. The rest are for the node.
  ln -s ../usr/bin/{prometheus,promtool,lua5.1} "$folder/exported/"
}
