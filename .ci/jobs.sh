# shellcheck shell=bash
# Runs jobs and counts their tests. A job is a function job_NAME in jobs/, which installs what it
# needs, keeps its build in build/ and stops at the first command that fails outside a `check`.
set -uo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../tools/setup.sh"
cd "$root" || exit
for file in .ci/jobs/*.sh; do source "$file"; done

mkdir -p build
export PATH=/usr/lib/ccache:$PATH
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

# check NAME COMMAND...: one test, or as many as doctest or pytest reports in its output. Of a
# check that passes, only pytest's skips and the lines that start with "figure:" are shown.
check() {
  local log verdict=passed
  log=$(mktemp -p "$results")
  (set -e; "${@:2}") >"$log" 2>&1 &
  wait $! || verdict=failed
  if [[ $verdict == passed ]]; then sed -n 's/^figure: /  /p; /^SKIPPED/p' "$log"; else cat "$log"; fi
  echo "$verdict: $1"
  mv "$log" "$log.$verdict"
}

# need_conda NAME ARGUMENT...: installs packages of conda-forge in build/NAME. They supply versions
# that Debian does not have.
need_conda() {
  [[ ! -f $root/build/$1/installed ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This job takes ${*:2} from conda-forge, and needs micromamba on PATH." >&2
    return 1
  fi
  micromamba create -qy -p "$root/build/$1" --override-channels -c conda-forge "${@:2}"
  touch "$root/build/$1/installed"
}

# build NAME [MESON OPTION...]: the library and its tests, in build/NAME.
build() {
  need "${library_packages[@]}" "${test_packages[@]}"
  configure "$1" -Dtests=true -Dwerror=true -Dcommand=disabled "${@:2}"
  compile "$1"
}

# counted NAME COMMAND...: runs a command that calls `meson test` in build/NAME.
counted() {
  local logs=build/$1/meson-logs status=0
  rm -f "$logs"/testlog* # A wrapper's name is added to theirs.
  "${@:2}" || status=$?
  cp "$logs"/testlog*.json "$(mktemp -p "$results" --suffix=.json)"
  return $status
}

# suites NAME [MESON TEST OPTION...]: the tests of a finished build.
suites() {
  counted "$1" meson test -C "build/$1" --no-rebuild --print-errorlogs --quiet "${@:2}" |
    { grep -vE "^(|[A-Z][A-Za-z ]+: +[0-9]+ *|Full log .*)$" || true; }
}

run_jobs() {
  local job start
  for job; do
    if ! declare -F "job_$job" >/dev/null; then
      echo "There is no job '$job'. The jobs are: $(compgen -A function job_ | cut -c5- | xargs)" >&2
      exit 2
    fi
  done
  need ccache python3 # Many jobs share objects.
  for job; do
    echo "== $job"
    start=$SECONDS
    # In the background, as bash ignores `set -e` in a command whose status is tested.
    (set -e; "job_$job") &
    wait $! || echo "failed: the job $job" | tee "$results/$job.stopped"
    echo "== $job took $((SECONDS - start)) s"
  done
  python3 .ci/tally.py "$results"
}
