# shellcheck shell=bash
# Highway chooses its targets from its own version, the compiler and the flags, and falls back to
# scalar code in silence. This compiles one family of kernels in many such settings, and asserts
# which targets the object holds. SOURCE names another checkout to try.

# holds_targets VERSION 'TARGET...' COMPILER [FLAG...]
holds_targets() {
  local tree=${SOURCE:-$root} object built
  object=$(mktemp -p "$results" --suffix=.o)
  "${@:3}" -std=c++17 -O1 -fno-exceptions -DNDEBUG -Wall -Wextra -Werror -Wno-psabi \
    -I"$tree/include" -I"$tree/lib" -isystem "build/highway-$1/include" \
    -c "$tree/lib/kernels/spectral.cpp" -o "$object"
  built=$(nm -C "$object" | grep -oP 'lorank::(N_\K[A-Z0-9]+|\Kscalar)' | sed s/scalar/SCALAR/ |
    sort -u | xargs)
  rm "$object"
  echo "It holds: $built"
  [[ $built == "$2" ]]
}

# expect 'VERSION...' 'TARGET...' COMPILER [FLAG...]
expect() {
  for version in $1; do
    check "Highway $version, ${*:3}: $2" holds_targets "$version" "${@:2}"
  done
}

job_highways() {
  need libhwy-dev pkg-config g++ clang g++-aarch64-linux-gnu g++-arm-linux-gnueabihf "${cortex_m_packages[@]}"
  tools/cross/headers build/highway-1.0 # Debian's.
  for version in 1.1 1.2 1.4; do need_conda "highway-$version" --no-deps "libhwy=$version"; done
  local all='1.0 1.1 1.2 1.4' arm64=aarch64-linux-gnu

  expect 1.0 'AVX2 AVX3 SCALAR SSE4' g++ -march=icelake-server
  expect 1.1 'AVX2 AVX3 SCALAR SSE2 SSE4' clang++
  expect 1.4 'AVX2 AVX3 SCALAR SSE2 SSE4' g++ -march=sapphirerapids
  expect "$all" 'NEON SCALAR' clang++ --target=$arm64
  expect '1.1 1.4' 'NEON SCALAR SVE' $arm64-g++
  expect 1.0 'NEON SCALAR SVE' $arm64-g++ -march=armv8.2-a+dotprod
  expect "$all" 'SCALAR SVE' $arm64-g++ -mcpu=neoverse-v1
  expect 1.4 'SCALAR SVE' $arm64-g++ -mcpu=neoverse-v1 -msve-vector-bits=256
  expect 1.4 'SCALAR SVE' $arm64-g++ -mcpu=neoverse-n2
  # Highway 1.4 does not trust this Clang with SVE.
  expect 1.4 'NEON SCALAR' clang++ --target=$arm64 -mcpu=neoverse-v1
  expect '1.0 1.1 1.4' NEON arm-linux-gnueabihf-g++ -mfpu=neon-vfpv4
  expect '1.0 1.4' SCALAR arm-none-eabi-g++ -mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16
  # Highway's NEON needs fused multiply-add, so these flags must be told that they get none of it.
  check 'a build that leaves vectors unused says so' grep "will not use this CPU's vectors" <(
    arm-linux-gnueabihf-g++ -mfpu=neon -std=c++17 -I"${SOURCE:-.}"/{include,lib} -fsyntax-only \
      -isystem build/highway-1.4/include "${SOURCE:-.}/lib/simd/built.cpp" 2>&1
  )
}
