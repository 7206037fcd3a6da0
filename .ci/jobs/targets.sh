# shellcheck shell=bash
# The library's suites on each target. Emulators show that the code is right, never how fast it is.

# Makes the rest of a job use conda-forge's Highway and xsimd, which are newer than Debian's.
use_new_simd() {
  need_conda new-simd --no-deps 'libhwy>=1.2' 'xsimd>=13'
  export PKG_CONFIG_PATH=$root/build/new-simd/lib/pkgconfig:$root/build/new-simd/share/pkgconfig
}

# cross NAME CROSS_FILE [MESON OPTION...]: builds with a file of tools/cross.
cross() {
  need "${library_packages[@]}" "${test_packages[@]}" libxsimd-dev
  # One folder of headers for all, so that ccache shares what does not depend on the back end.
  PKG_CONFIG_PATH='' tools/cross/headers build/headers
  build "$1" --cross-file="tools/cross/$2.ini" \
    --pkg-config-path="${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$root/build/headers" "${@:3}"
}

# on NAME 'BACK_END INSTRUCTION_SET xLANES' [MESON TEST OPTION...]: runs the suites. Compilers and
# Highway fall back to scalar code in silence, so it also asserts what the library chose.
on() {
  suites "$1" --suite library "${@:3}" || true
  check "$1 chose $2" grep -q "target: $2\b" "build/$1"/meson-logs/testlog*.txt
}

arm64_packages=(g++-aarch64-linux-gnu qemu-user)
cortex_m_packages=(gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib)
llvm_packages=(clang-19 lld-19 llvm-19)
wasm_packages=("${llvm_packages[@]}" wasi-libc libc++-19-dev-wasm32 libc++abi-19-dev-wasm32
  libclang-rt-19-dev-wasm32 nodejs)

build_aarch64() {
  need "${arm64_packages[@]}"
  cross aarch64 aarch64
}

job_aarch64() {
  build_aarch64
  QEMU_CPU=cortex-a72 on aarch64 'highway neon x4'
}

job_sve() {
  build_aarch64
  QEMU_CPU=max,sve-default-vector-length=32 on aarch64 'highway sve x8'
  QEMU_CPU=max,sve-default-vector-length=64 on aarch64 'highway sve x16'
}

build_armv7() {
  need g++-arm-linux-gnueabihf qemu-user
  cross armv7 armv7
}

job_armv7() {
  build_armv7
  on armv7 'highway neon x4'
}

build_rvv() {
  need "${llvm_packages[@]}" g++-riscv64-linux-gnu qemu-user
  use_new_simd
  # qemu 7.2 aborts on vfcvt.rtz, which Clang uses where it vectorises a plain loop by itself.
  cross rvv rvv -Dcpp_args='-fno-vectorize -fno-slp-vectorize'
}

job_rvv() {
  build_rvv
  QEMU_CPU=rv64,v=true,vext_spec=v1.0,vlen=128 on rvv 'highway rvv x4'
}

build_wasm() {
  need "${wasm_packages[@]}"
  cross wasm wasm
  export LORANK_WASM_BUILD=$root/build/wasm
}

job_wasm() {
  build_wasm
  on wasm 'highway wasm x4'
}

build_cortex_m4() {
  need "${cortex_m_packages[@]}" qemu-system-arm
  build_native # The command trains the firmware's model.
  cross cortex-m4 cortex-m4
  export LORANK_BOARD_BUILD=build/cortex-m4
}

job_cortex_m4() {
  build_cortex_m4
  on cortex-m4 'plain scalar x1'
  check firmware pytest-3 -qs --tb=short tests/examples/test_firmware.py
  check "a model's life keeps to its bounds" pytest-3 -qs --tb=short tests/examples/test_life.py
}

# on_cortex_m55 NAME [MESON OPTION...]
on_cortex_m55() {
  cross "$1" cortex-m4 --cross-file=tools/cross/cortex-m55.ini "${@:2}"
  on "$1" 'plain helium x4'
  LORANK_BOARD_BUILD=build/$1 check "firmware on $1" \
    pytest-3 -qs --tb=short tests/examples/test_firmware.py -k "${ONLY:-test}"
}

job_cortex_m55() {
  need "${llvm_packages[@]}"
  build_cortex_m4 # To compare with.
  export CHIP=cortex-m55 LORANK_M4_BUILD=$LORANK_BOARD_BUILD PATH=$root/tools/cross:$PATH
  on_cortex_m55 cortex-m55
  # The budgets are those of the manual's flags, and Clang's objects are linked without -flto.
  ONLY='not budgets and not cheap' on_cortex_m55 cortex-m55-clang --cross-file=tools/cross/clang.ini
}

# The firmware examples on the other microcontrollers, but for the longest.
job_chips() {
  need "${cortex_m_packages[@]}" gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf \
    qemu-system-arm qemu-system-misc
  build_native
  tools/cross/headers build/headers
  for file in tools/cross/chips/*.ini; do
    CHIP=$(basename "$file" .ini)
    export CHIP LORANK_BOARD_BUILD=build/$CHIP
    configure "$CHIP" --cross-file=tools/cross/cortex-m4.ini --cross-file="$file" -Dtests=true \
      -Dwerror=true --pkg-config-path="$root/build/headers"
    compile "$CHIP" firmware
    # In the background, as training with no FPU takes the emulator half a minute.
    check "firmware on $CHIP" pytest-3 -qs --tb=short tests/examples/test_firmware.py \
      -k 'not learns_from_events' &
  done
  wait
}

# The compilers' own vector types. The suites also run the scalar code beside them.
job_plain() {
  need "${arm64_packages[@]}" "${wasm_packages[@]}"
  build plain -Dsimd=plain
  on plain 'plain sse2 x4'
  cross plain-aarch64 aarch64 -Dsimd=plain
  on plain-aarch64 'plain neon x4'
  cross plain-wasm wasm -Dsimd=plain
  on plain-wasm 'plain wasm x4'
}

job_i686() {
  need g++-i686-linux-gnu
  cross i686 i686
  on i686 'highway sse4 x4' # Highway has nothing wider for 32 bits.
}

# Both Highways, on the x86-64 of 2003. The older one has nothing but scalar code for it.
job_sse2() {
  need qemu-user
  build_native
  on native 'highway scalar x1' --wrapper 'qemu-x86_64 -cpu Opteron_G1'
  use_new_simd
  build new-highway
  on new-highway 'highway sse2 x4' --wrapper 'qemu-x86_64 -cpu Opteron_G1'
}

# on_bochs SUITE: links a native suite again, statically, and runs it on an emulated CPU.
on_bochs() {
  local program=build/native/tests/test_$1
  g++ -static "$program".p/*.o build/native/{tests/libtest_main,lib/threads/liblorank_threads,lib/liblorank}.a \
    -o "$program.static"
  tools/cross/run-bochs "$program.static" | tee "$program.bochs"
}

job_avx512() {
  build_native
  if grep -qw avx512bw /proc/cpuinfo; then
    on native 'highway avx512 x16'
    return
  fi
  need bochs bochsbios bochs-term vgabios
  for suite in simd kernels model search evaluation graph cocluster plsa ranker; do
    check "$suite, under Bochs" on_bochs $suite
  done
  check 'Bochs chose avx512' grep 'target: highway avx512 x16' build/native/tests/test_simd.bochs
}

# Debian's oldest Clang, on its own C++ library, with the command too.
job_clang() {
  need clang-14 libc++-14-dev libc++abi-14-dev "${command_packages[@]}"
  CC=clang-14 CXX='clang++-14 -stdlib=libc++' build clang -Dcommand=enabled
  on clang 'highway \(avx2\|avx512\)'
  suites clang --suite command
}

job_new_highway() {
  need "${arm64_packages[@]}"
  use_new_simd
  build new-highway
  on new-highway 'highway \(avx2\|avx512\)'
  cross new-highway-aarch64 aarch64
  QEMU_CPU=max,sve-default-vector-length=32 on new-highway-aarch64 'highway sve x8'
  # Unlike the old one it would use all of a 384-bit vector, which the kernels cannot.
  QEMU_CPU=max,sve-default-vector-length=48 on new-highway-aarch64 'highway neon x4'
}

job_xsimd() {
  need libxsimd-dev
  build xsimd -Dsimd=xsimd -Dkernel_flags=-march=haswell
  on xsimd 'xsimd avx2 x8'
}

job_new_xsimd() {
  need "${arm64_packages[@]}"
  use_new_simd
  build new-xsimd -Dsimd=xsimd -Dkernel_flags=-march=haswell
  on new-xsimd 'xsimd avx2 x8'
  cross new-xsimd-aarch64 aarch64 -Dsimd=xsimd
  on new-xsimd-aarch64 'xsimd neon x4'
}
