# shellcheck shell=bash
# The libFuzzer targets of tests/fuzz, under ASan and UBSan. Each has a core for FUZZ_SECONDS, and
# keeps its corpus and whatever it finds in build/fuzz.

job_fuzz() {
  need "${library_packages[@]}" "${command_packages[@]}" clang-19 libclang-rt-19-dev
  local flags=(-O1 -g1 '-fsanitize=address,undefined' -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  CC=clang-19 CXX=clang++-19 configure fuzzed -Dcommand=disabled -Ddefault_library=static \
    -Dbuildtype=plain -Dcpp_args="${flags[*]} -fsanitize=fuzzer-no-link $one_target"
  compile fuzzed

  for source in tests/fuzz/*.cpp; do
    local name inputs=(build/fuzzed/lib/liblorank.a) options=(-max_len=800 -len_control=0)
    name=$(basename "$source" .cpp)
    if [[ $name == readers ]]; then
      inputs=(-Itools/command tools/command/{library,readers/*}.cpp "${inputs[@]}")
      inputs+=(-larchive -lz -lcsv -lutf8proc)
      options=(tools/sample tests/command/data/cases -dict=tests/fuzz/readers.dict -max_len=600)
    fi
    mkdir -p "build/fuzz/$name.corpus"
    (($(jobs -rp | wc -l) < ${JOBS:-$(nproc)})) || wait -n
    clang++-19 -std=c++17 "${flags[@]}" -fsanitize=fuzzer -Iinclude -Ilib -Itests "$source" \
      "${inputs[@]}" -o "build/fuzz/$name"
    check "fuzzing $name" "build/fuzz/$name" "build/fuzz/$name.corpus" "${options[@]}" \
      -max_total_time="${FUZZ_SECONDS:-600}" -artifact_prefix="build/fuzz/$name-" &
  done
  wait
}
