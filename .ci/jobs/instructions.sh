# shellcheck shell=bash
# Instructions that emulated targets execute for the work in tests/support/count.c. They are not timings.

# count_instructions LABEL EMULATOR...: qemu logs a line for each instruction, ending in its function.
count_instructions() {
  "${@:2}" -singlestep -d exec,nochain -D /dev/stdout "$program" | awk -v label="$1" '
    $NF == "mark" && !marking { if (marks++ % 2) counts = counts sprintf("%10d", count); count = 0 }
    { marking = $NF == "mark"; count++ }
    END { printf "figure: %-14s%s\n", label, counts; exit marks != 8 }'
}

# count_on BUILD LABEL EMULATOR CPU
count_on() {
  program=build/$1/tests/count
  check "instructions, $2" count_instructions "$2" "$3" -cpu "$4"
}

job_instructions() {
  printf '  %-14s%10s%10s%10s%10s\n' emulated 'EM pass' 'BPR epoch' top-10 'int8'
  build_aarch64
  count_on aarch64 'aarch64 NEON' qemu-aarch64 cortex-a72
  count_on aarch64 'SVE, 256 bits' qemu-aarch64 max,sve-default-vector-length=32
  count_on aarch64 'SVE, 512 bits' qemu-aarch64 max,sve-default-vector-length=64
  build_armv7
  count_on armv7 'armv7 NEON' qemu-arm cortex-a15
  build_rvv
  count_on rvv 'RVV, 128 bits' qemu-riscv64 rv64,v=true,vext_spec=v1.0,vlen=128
}
