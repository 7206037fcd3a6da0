# shellcheck shell=bash
# Format, lint and types, on all the code.

on_files() { git ls-files -z -- "${patterns[@]}" | xargs -0 "$@"; }
lacks() { ! git grep -n "$@"; }

job_lint() {
  need clang-format-14 clang-tidy-14 shellcheck libxsimd-dev libbenchmark-dev libopenmpi-dev
  build_native # For its compile commands and its generated headers.
  build_python

  patterns=('*.c' '*.h' '*.cpp' '*.hpp' '*.inc')
  check clang-format on_files clang-format-14 --dry-run -Werror

  # Headers and .inc files are checked where they are included, on the plain vocabulary. A file that
  # the build leaves out takes the flags of its nearest neighbour, and these.
  local flags tidy=(clang-tidy-14 --quiet)
  flags="-DLORANK_PLAIN -I$root/include -I$root/lib -I$root/tests"
  flags+=" -I$root/bench -I$root/tools/command -I$root/examples/firmware -Wno-error $(pkg-config --cflags ompi | sed 's/-I/-isystem/g')"
  for flag in $flags; do tidy+=("--extra-arg=$flag"); done
  patterns=('*.c' '*.cpp' ':!*/qemu.c' ':!*/msvc_spellings.cpp')
  mkdir -p build/tidy # Clang does not know this flag of GCC's.
  sed 's/ -fno-ipa-modref//' build/native/compile_commands.json >build/tidy/compile_commands.json
  check clang-tidy on_files -n 1 -P "${JOBS:-$(nproc)}" "${tidy[@]}" -p build/tidy
  check 'clang-tidy, board' "${tidy[@]}" examples/firmware/qemu.c -- \
    --target=thumbv7em-none-eabi -ffreestanding
  for back_end in HWY_COMPILE_ONLY_STATIC LORANK_XSIMD; do
    check "clang-tidy, $back_end" clang-tidy-14 --quiet lib/kernels/top.cpp -- -std=c++17 -Iinclude \
      -Ilib -march=haswell "-D$back_end"
  done

  check "built-ins are behind lib/core/compiler.hpp" lacks __builtin_ -- lib \
    ':!lib/core/compiler.hpp' ':!lib/simd/isa.cpp' ':!lib/simd/xsimd*'

  check ruff build/venv/bin/ruff check
  check 'ruff format' build/venv/bin/ruff format --check
  check mypy build/venv/bin/mypy
  patterns=('.ci/*.py' 'examples/*.py' tests/abi/baseline.py tools/amalgamate)
  check 'mypy, scripts' on_files build/venv/bin/mypy --scripts-are-modules
  mapfile -t patterns < <(git grep -lE '^(#!.*\b(ba)?sh$|# shellcheck)' -- ':!*.md')
  # The jobs share variables across files, and run under `set -e`.
  check shellcheck on_files shellcheck --severity=warning --exclude=SC1090,SC2034,SC2154,SC2164
}
