# shellcheck shell=bash
# Compiler flags that users bring, and that could make the library wrong in silence.

two_files_survive_lto() {
  "$2" -std=c++17 -O2 -flto -DLORANK_PLAIN -c lorank.cpp -o lto.o
  "$1" -O2 -flto "${@:3}" -I. "$root/tests/platforms/aliasing.c" lto.o -lm -o aliasing
  ./aliasing
}

is_refused() {
  if "$@" -std=c++17 -DLORANK_PLAIN -E lorank.cpp 2>messages >/dev/null; then return 1; fi
  grep 'compile it with -fno-fast-math' messages
}

has_no_warning() { "$@" -std=c++17 "${warnings[@]}" -DLORANK_PLAIN -fsyntax-only lorank.cpp; }

job_flags() {
  need "${library_packages[@]}" "${test_packages[@]}" "${llvm_packages[@]}" "${cortex_m_packages[@]}"
  need_conda clang-22 --no-deps clang-22 libclang-cpp22.1 libllvm22 libxml2-16 zstd libzlib libstdcxx \
    libgcc icu liblzma libiconv
  configure lto -Dtests=true -Dwerror=true -Dcommand=disabled -Dsimd=plain -Db_lto=true \
    -Ddefault_library=static
  compile lto tests/platforms/aliasing
  check "uint64_t storage, Meson's build with -flto" build/lto/tests/platforms/aliasing
  build_native
  amalgamate_and_enter flags
  check 'uint64_t storage, two files, GCC with -flto' two_files_survive_lto gcc g++
  check 'uint64_t storage, two files, Clang with -flto' two_files_survive_lto clang-19 clang++-19 \
    -fuse-ld=lld-19
  check 'no warning from Arm GCC with -Wcast-align' has_no_warning arm-none-eabi-g++ -mcpu=cortex-m4 \
    -Wcast-align
  check 'no warning from a new Clang' has_no_warning "$root/build/clang-22/bin/clang++-22" \
    --target=x86_64-linux-gnu --gcc-toolchain=/usr
  # Clang defines no macro for these flags, so the library cannot refuse them.
  clang++-19 -std=c++17 -O2 -ffast-math -fno-finite-math-only -DLORANK_THREADS -c lorank.cpp
  passes_suites "Clang's unsafe maths"
  for flag in -ffast-math -Ofast -ffinite-math-only; do
    check "GCC's $flag is refused" is_refused g++ $flag
    check "Clang's $flag is refused" is_refused clang++-19 $flag
  done
}
