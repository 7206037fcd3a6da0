# shellcheck shell=bash
# The two files that tools/amalgamate writes, in a folder that holds nothing else.

warnings=(-Wall -Wextra -Werror)

amalgamate_and_enter() {
  rm -rf "build/$1"
  tools/amalgamate "build/$1"
  cd "build/$1"
  awk '/^```/ { if (inside) exit; inside = /^```c$/; next } inside' "$root/README.md" >example.c
}

# readme_runs C_COMPILER CXX_COMPILER [FLAG...]
readme_runs() {
  "${@:2}" "${warnings[@]}" -c lorank.cpp
  "$1" "${warnings[@]}" -I. example.c lorank.o -lm -o example
  ./example
}

# The compiler's own include path, with Highway hidden from it.
uses_sse2_without_highway() {
  mkdir -p without
  ln -sfn /usr/include/* without
  rm without/hwy
  local path
  path=$(g++ -xc++ -E -v - </dev/null 2>&1 | sed -n 's|^ /usr/include$| without|; s/^ \(without\|\/[^ ]*\)$/-isystem\1/p')
  # shellcheck disable=SC2086
  g++ -nostdinc $path -O2 "${warnings[@]}" -c lorank.cpp
  gcc -I. "$root/tests/platforms/describe.c" lorank.o -lm -o describe
  [[ $(./describe) == 'plain sse2' ]]
}

# The suites' objects, linked against lorank.o in place of the library.
passes_suite() {
  g++ "$1".p/*.o "$LORANK_BUILD/tests/libtest_main.a" lorank.o -o suite
  ./suite
}

passes_suites() {
  for suite in "$LORANK_BUILD"/tests/test_*.p; do
    suite=${suite%.p}
    check "${suite##*/}, $1" passes_suite "$suite"
  done
}

# Quick enough for every change: a file-local name may clash with one in another source.
job_amalgamation() {
  need g++
  amalgamate_and_enter amalgamation
  check 'the two files, with GCC and no Highway' readme_runs gcc g++ -DLORANK_PLAIN
}

# manual_flags WHERE: a row of the table of flags in docs/embedding.md.
manual_flags() { sed -n "s/^| $1 | \`\(.*\)\` |$/\1/p" "$root/docs/embedding.md" | grep .; }

# build_as_the_manual_says FOLDER 'COMPILER' BOARD [LINK FLAG...]: every firmware example, from the
# two files. The models that they include are those of build/native.
build_as_the_manual_says() (
  local examples=$root/examples/firmware all library link program
  all=$(manual_flags 'Every source, and the link')
  library=$(manual_flags '`lorank.cpp` as well')
  link=$(manual_flags 'The link as well')
  amalgamate_and_enter "$1/examples/firmware"
  cp "$LORANK_BUILD"/examples/firmware/*.{h,c,lorank} .
  $2 $all $library -c lorank.cpp
  for program in $(grep -l '^int main(void) {' "$examples"/*.c); do
    $2 $all -I. "$program" "$examples"/{"$3",launcher.c} topics.c lorank.o $link "${@:4}" \
      -Wl,-Map="$(basename "$program" .c).map" -o "$(basename "$program" .c)"
  done
)

job_manual_firmware() {
  need "${cortex_m_packages[@]}" qemu-system-arm
  build_native
  build_as_the_manual_says manual-m4 'arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard' qemu.c \
    --specs=nano.specs -nostartfiles -T "$root/examples/firmware/qemu.ld" \
    -Wl,--defsym=flash_start=0,--defsym=ram_start=0x20000000,--defsym=ram_size=4M
  LORANK_BOARD_BUILD=build/manual-m4 check 'firmware, as the manual builds it' \
    pytest-3 -qs --tb=short tests/examples/test_firmware.py
  build_as_the_manual_says manual-host 'gcc -DLORANK_PLAIN' host.c
  for map in build/manual-host/examples/firmware/*.map; do
    check "$(basename "$map" .map), with the same flags on the workstation" "${map%.map}"
  done
}

job_two_files() {
  need clang clang-19
  build_native
  amalgamate_and_enter two-files
  check 'GCC, plain' readme_runs gcc g++ -DLORANK_PLAIN
  check 'Clang 14, plain' readme_runs clang clang++ -std=c++17 -DLORANK_PLAIN
  check 'Clang 19, with Highway' readme_runs clang-19 clang++-19
  check 'with no Highway they still use vectors' uses_sse2_without_highway
  g++ -O2 -DLORANK_THREADS "${warnings[@]}" -c lorank.cpp
  passes_suites 'on the two files'
  check 'they choose what the Meson build does' diff <(passes_suite "$LORANK_BUILD/tests/test_simd" |
    grep target:) <("$LORANK_BUILD/tests/test_simd" | grep target:)
}
