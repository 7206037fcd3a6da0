# shellcheck shell=bash
# What tools/demo, tools/test and the CI jobs share. Sourcing it sets `root` to the checkout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

library_packages=(g++ meson ninja-build pkg-config libhwy-dev)
command_packages=(libarchive-dev libcli11-dev libcsv-dev libfast-float-dev libutf8proc-dev
  nlohmann-json3-dev zlib1g-dev)
test_packages=(doctest-dev python3-pytest valgrind)

# need PACKAGE...: installs those of these Debian or Ubuntu packages that are missing.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure NAME [MESON OPTION...]: sets up build/NAME, unless it already has these options.
configure() {
  local folder=$root/build/$1
  shift
  [[ -f $folder/options.txt && $(<"$folder/options.txt") == "$*" ]] && return
  rm -rf "$folder"
  meson setup "$folder" "$root" "$@" | { grep -E 'ERROR|WARNING' >&2 || true; }
  echo "$*" >"$folder/options.txt"
}

# compile NAME [TARGET...]: builds it. Off a terminal it prints only what fails. JOBS limits the
# compilers.
compile() {
  local folder=$root/build/$1
  local ninja=(ninja -C "$folder" -j "${JOBS:-$(nproc)}" "${@:2}")
  if [[ -t 1 ]]; then
    "${ninja[@]}"
  elif ! "${ninja[@]}" --quiet >"$folder/compile.log" 2>&1; then
    sed -n '/^FAILED\|ERROR\|^ninja: error/,$p' "$folder/compile.log" >&2
    return 1
  fi
}
