# shellcheck shell=bash
# Tests on this machine.

# The build that `tools/test -Dwerror=true` makes, for the jobs that only use it.
build_native() {
  need "${library_packages[@]}" "${command_packages[@]}" "${test_packages[@]}"
  configure native -Dtests=true -Dcommand=enabled -Dwerror=true
  compile native
  export LORANK_BUILD=$root/build/native PATH=$root/build/native/tools:$PATH
}

# Debian's own Python, with the package installed in it.
build_python() {
  need "${library_packages[@]}" python3-dev python3-venv
  [[ -x build/venv/bin/pip ]] || /usr/bin/python3 -m venv --clear build/venv
  [[ -f $results/python.done ]] || build/venv/bin/pip install --quiet '.[test,lint]'
  touch "$results/python.done" # Once in a run.
}

job_native() { counted native tools/test -Dwerror=true; }

job_python() {
  build_native
  build_python
  check 'the Python package' build/venv/bin/pytest -q python/tests
}

# The quick checks of the models' quality, on a folder of public data sets.
job_quality() {
  local data=${DATA:-../shared/data}
  if [[ ! -d $data ]]; then
    echo "skipped: there is no $data"
    return
  fi
  build_python
  PYTHONPATH=bench check quality build/venv/bin/python -m suite --data "$data" --quick
}

job_docs() {
  build_native
  build_python
  check "the docs' examples" build/venv/bin/pytest -q tests/examples/test_docs.py
}

job_release() {
  build_native
  build_python
  LORANK_SHOW=$LORANK_BUILD/tests/platforms/show check 'what the release saved' \
    build/venv/bin/pytest -q tests/release
}

job_examples() {
  command -v rustc >/dev/null || need rustc
  command -v javac >/dev/null || need default-jdk-headless
  need golang-go libjna-java
  build_native
  build_wasm
  rustc --edition 2021 -D warnings examples/recommend.rs -l static=lorank -L build/native/lib \
    -o build/native/examples/recommend_rust
  CGO_CFLAGS=-I$root/include CGO_LDFLAGS="-L$root/build/native/lib -Wl,-rpath,$root/build/native/lib" \
    GOCACHE=$root/build/go go build -o build/native/examples/recommend_go examples/recommend.go
  javac -Xlint:all,-path -Werror -cp /usr/share/java/jna.jar -d build/native/examples examples/Recommend.java
  check 'the examples' pytest-3 -q tests/examples/test_programs.py
}

job_page() {
  need chromium fonts-dejavu-core
  build_wasm
  # With no network at all, where the system lets a user drop it.
  local offline=(unshare --map-root-user --net)
  "${offline[@]}" true 2>/dev/null || offline=()
  check 'the browser page' "${offline[@]}" pytest-3 -q --tb=short tests/examples/test_page.py
}

job_sanitizers() {
  build sanitizers -Db_sanitize=address,undefined -Doptimization=1 -Ddefault_library=static \
    -Dcpp_args='-fsanitize=float-cast-overflow -fno-sanitize-recover=all -g1'
  suites sanitizers
}

job_thread_sanitizer() {
  build thread-sanitizer -Db_sanitize=thread -Doptimization=1 -Ddefault_library=static \
    -Dcpp_args="-g1 $one_target"
  suites thread-sanitizer
}

# One instruction set is enough where the subject is not the kernels, and builds in a third of the time.
one_target='-march=haswell -DHWY_COMPILE_ONLY_STATIC'

job_coverage() {
  need "${llvm_packages[@]}" libclang-rt-19-dev
  local flags='-fprofile-instr-generate -fcoverage-mapping' programs=()
  CC=clang-19 CXX=clang++-19 build coverage -Ddefault_library=static -Doptimization=1 \
    -Dcpp_args="$flags $one_target" -Dcpp_link_args="$flags" -Dc_link_args="$flags"
  cd build/coverage
  rm -f ./*.profraw
  (cd "$root" && LLVM_PROFILE_FILE=$root/build/coverage/%p.profraw suites coverage --suite library)
  llvm-profdata-19 merge ./*.profraw -o all.profdata
  mapfile -t programs < <(find tests -maxdepth 1 -type f -name 'test_*' -printf '--object=%p\n')
  llvm-cov-19 export --format=lcov --instr-profile=all.profdata "${programs[@]}" \
    --sources "$root/lib" >lines.info
  # shellcheck disable=SC2016
  check 'line coverage of lib/' awk -F '[:,]' '
    $1 == "DA" { lines++; covered += $3 > 0 }
    END { print "figure:", covered, "of", lines, "lines ran"; exit !(lines && covered >= 0.95 * lines) }
  ' lines.info
}

job_mutation() {
  need "${library_packages[@]}" "${test_packages[@]}"
  local tree=$root/build/mutation
  rm -rf "$tree" && mkdir "$tree"
  git ls-files | xargs cp --parents -t "$tree"
  python3 .ci/mutate.py plant "$tree"
  root=$tree configure mutants -Dtests=true -Dwerror=true -Dcommand=disabled -Dkernel_flags="${one_target/ /,}"
  root=$tree compile mutants
  check 'flipped signs' python3 .ci/mutate.py hunt "$tree/build/mutants"
}

job_abi() {
  need gcc python3
  check 'the ABI is its baseline' diff tests/abi/baseline.txt <(python3 tests/abi/baseline.py)
}

job_mpi() {
  need libopenmpi-dev openmpi-bin
  build_native
  check 'PLSA over shards' examples/mpi/check build/native/lib/liblorank.a
}
