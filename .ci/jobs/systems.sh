# shellcheck shell=bash
# Systems other than Linux.

declared_functions() { grep -hoP '^LORANK_API [\w *]+ \K\w+(?=\()' "$@" | sort; }

dll_exports() {
  x86_64-w64-mingw32-objdump -p "$1" | sed -n '/Name Pointer\] Table/,/^$/s/^\s*\[ *[0-9]*\] //p' | sort
}

lists_match_linux() {
  build/native/tests/platforms/lists >build/native/lists.txt
  wine build/windows/tests/platforms/lists.exe >build/windows/lists.txt
  diff --strip-trailing-cr build/{native,windows}/lists.txt
}

job_windows() {
  need g++-mingw-w64-x86-64-posix wine wine64
  export WINEPREFIX=$root/build/wine WINEDEBUG=-all WINEPATH=$root/build/windows/lib
  # One server for the whole job, as each start takes seconds.
  mkdir -p "$WINEPREFIX"
  wineserver --persistent
  trap 'wineserver --kill' EXIT
  wineboot --init &>/dev/null

  build_native
  cross windows windows
  on windows 'highway \(avx2\|avx512\)'
  check "the lists are Linux's" lists_match_linux
  LORANK_SHOW="wine $root/build/windows/tests/platforms/show.exe" check 'what the release saved on Linux' \
    pytest-3 -q tests/release/test_saved_files.py
  check 'the DLL exports only the ABI' \
    diff <(declared_functions include/lorank.h) <(dll_exports build/windows/lib/liblorank-1.dll)
  check "the threads' DLL does too" diff <(declared_functions include/lorank_threads.h) \
    <(dll_exports build/windows/lib/threads/liblorank_threads-0.dll)
  check "MSVC's spellings, under MinGW" wine build/windows/tests/platforms/msvc_spellings.exe
}

# links_for_macos ARCHITECTURE TARGET_THAT_IT_MUST_HOLD [FLAG...]
links_for_macos() {
  local zig=(build/zig/bin/python -m ziglang) target=(-target "$1-macos" "${@:3}") folder=build/macos/$1
  mkdir -p "$folder"
  "${zig[@]}" c++ "${target[@]}" -std=c++17 -O1 -g0 -Wall -Wextra -Werror -Iinclude \
    -c lib/threads/threads.cpp -o "$folder/threads.o"
  "${zig[@]}" c++ "${target[@]}" -std=c++17 -O1 -g0 -Wall -Wextra -Werror -fno-exceptions \
    -isystem build/headers/include -c build/two-files/lorank.cpp -o "$folder/lorank.o"
  "${zig[@]}" cc "${target[@]}" -Ibuild/two-files tests/platforms/lists.c "$folder/lorank.o" \
    build/macos-runtime/lib/clang/22/lib/darwin/libclang_rt.osx.a -o "$folder/lists"
  llvm-objdump-19 --macho --private-header "$folder/lists" | grep EXECUTE
  llvm-nm-19 --demangle "$folder/lists" | grep -c "lorank::$2"
}

# Zig carries the headers and the linker for macOS, but not the part of Clang's run-time that asks an
# x86 CPU what it has. Nothing here runs.
job_macos() {
  need libhwy-dev pkg-config llvm-19 python3-venv
  [[ -x build/zig/bin/pip ]] || /usr/bin/python3 -m venv build/zig
  build/zig/bin/pip install --quiet ziglang==0.13.0
  need_conda macos-runtime --no-deps compiler-rt22_osx-64
  export ZIG_GLOBAL_CACHE_DIR=$root/build/zig/cache ZIG_LOCAL_CACHE_DIR=$root/build/zig/cache
  tools/cross/headers build/headers
  tools/amalgamate build/two-files
  check 'macOS on arm64 links, with NEON' links_for_macos aarch64 N_NEON
  # Zig, unlike Clang itself, forbids 512-bit registers unless it is told otherwise.
  check 'macOS on x86-64 links, with AVX2' links_for_macos x86_64 N_AVX2 -mevex512
}
