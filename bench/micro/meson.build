micro_includes = [public_includes, internal_includes, include_directories('..')]
micro_arguments = library_arguments + cpp.get_supported_arguments('-fno-tree-vectorize', '-fno-tree-slp-vectorize')
micro_parts = [
  static_library('micro_limits', 'limits.cpp', cpp_args: micro_arguments, dependencies: simd_dependency, include_directories: micro_includes),
]

# A microcontroller counts instructions, with the start-up code of the tests.
if not hosted
  executable('lorank-micro', ['cases.cpp', 'board.cpp'], dependencies: [internal_dep, start_up], include_directories: micro_includes, link_with: micro_parts)
  subdir_done()
endif

benchmark_dependency = dependency('benchmark', include_type: 'system', required: false)
if not benchmark_dependency.found()
  error('The benchmarks need Google Benchmark: libbenchmark-dev on Debian and Ubuntu')
endif

# Beside Highway, the same kernels on xsimd for this CPU, in a namespace of their own.
xsimd_package = dependency('xsimd', include_type: 'system', required: false)
both_back_ends = get_option('simd') == 'highway' and xsimd_package.found() and not meson.is_cross_build()
if both_back_ends
  micro_parts += static_library(
    'micro_xsimd',
    ['cases.cpp', 'limits.cpp', '../../lib/core/arena.cpp', '../../lib/core/status.cpp', '../../lib/simd/isa.cpp', kernel_sources],
    cpp_args: ['-DLORANK_XSIMD', '-DNDEBUG', '-Dlorank=lorank_xsimd', '-march=native', '-fno-math-errno', '-fno-tree-vectorize']
    + cpp.get_supported_arguments('-Wno-maybe-uninitialized', '-Wno-uninitialized'),  # In GCC's own headers.
    dependencies: xsimd_package,
    include_directories: micro_includes,
  )
endif

micro = executable(
  'lorank-micro',
  ['cases.cpp', 'main.cpp'],
  cpp_args: both_back_ends ? ['-DLORANK_BOTH_BACK_ENDS'] : [],
  dependencies: [benchmark_dependency, internal_dep],
  include_directories: micro_includes,
  link_with: micro_parts,
)
