# shellcheck shell=bash
# Format, lint and types.

job_lint() {
  need clang-format-14 clang-tidy-14 shellcheck libbenchmark-dev libopenmpi-dev \
    "${library_packages[@]}" "${command_packages[@]}" "${test_packages[@]}"
  git ls-files '*.c' '*.h' '*.cpp' '*.hpp' '*.inc' >build/sources.txt
  check clang-format xargs -a build/sources.txt clang-format-14 --dry-run -Werror
}
