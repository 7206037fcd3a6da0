# shellcheck shell=bash
# Tests on this machine, plain and under the sanitizers.

# The build that `tools/test -Dwerror=true` makes, for the jobs that only use it.
build_native() {
  need "${library_packages[@]}" "${command_packages[@]}" "${test_packages[@]}"
  configure native -Dtests=true -Dcommand=enabled -Dwerror=true
  compile native
}

job_native() { counted native tools/test -Dwerror=true; }

# sanitized NAME SANITIZERS [MESON OPTION...]
sanitized() {
  build "$1" -Db_sanitize="$2" -Dcpp_args='-fno-sanitize-recover=all -g1' -Doptimization=1 \
    -Ddefault_library=static "${@:3}"
  suites "$1"
}

job_sanitizers() { sanitized sanitizers address,undefined; }

job_thread_sanitizer() { sanitized thread-sanitizer thread; }
