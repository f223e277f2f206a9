# shellcheck shell=bash
# What the scripts of this folder share. They run in the repository's root.
tools=$PWD/target/tools

# Installs those of the named Debian packages that are missing.
need_packages() {
  local missing=() package as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need_conda NAME ARGUMENTS... installs conda-forge's packages into $tools/NAME, unless that is done.
need_conda() {
  local root=$tools/$1
  [[ -e $root/installed ]] && return
  command -v micromamba >/dev/null || {
    echo "This needs micromamba, to install ${*:2} from conda-forge." >&2
    return 1
  }
  rm -rf "$root"
  micromamba create -q -y -p "$root" -c conda-forge "${@:2}"
  touch "$root/installed"
}
