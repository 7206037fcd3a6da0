# Each layer includes only those before it.
library_sources = []
foreach layer : ['core', 'simd', 'kernels', 'model', 'log', 'search', 'counts', 'evaluation', 'graph', 'cocluster', 'plsa', 'ranker', 'recommender']
  subdir(layer)
endforeach

internal_includes = include_directories('.')
library_arguments = cpp.get_supported_arguments(
  '-fno-exceptions',
  '-fno-rtti',
  '-fno-threadsafe-statics',
  '-fno-math-errno',
  '-fno-strict-aliasing',  # Callers declare their buffers as arrays of uint64_t, and may link with -flto.
  '-fno-ipa-modref',  # Under -flto, GCC 12 drops the stores to a struct that a callee passes on by value.
  '-ffunction-sections',  # So that a firmware link keeps only what it calls.
  '-fdata-sections',
  '-Wdouble-promotion',
  '-Wshadow',
  '-Wvla',
)

if host_machine.system() == 'none' and get_option('optimization') == 's'
  # Firmware that links with -flto is smaller. The archive also links without.
  library_arguments += cpp.get_supported_arguments('-flto', '-ffat-lto-objects', '-fmerge-all-constants')
endif

# The vector code is explicit, and the scalar target must stay scalar to be a baseline.
kernel_objects = static_library(
  'lorank_kernels',
  kernel_sources,
  cpp_args: library_arguments + cpp.get_supported_arguments('-fno-tree-vectorize', '-fno-tree-slp-vectorize'),
  dependencies: simd_dependency,
  gnu_symbol_visibility: 'inlineshidden',
  include_directories: [public_includes, internal_includes],
).extract_all_objects(recursive: false)

# Without an operating system Meson cannot link a trial program, so it cannot look for libm.
math_dependency = hosted ? meson.get_compiler('c').find_library('m', required: false) : declare_dependency(link_args: '-lm')
# Hidden visibility does not reach what the C++ standard library's templates define.
only_the_abi = host_machine.system() == 'linux' ? ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'] : []
# A DLL that marks no function for export would export them all.
export_arguments = host_machine.system() == 'windows' and get_option('default_library') != 'static' ? ['-DLORANK_BUILDING_DLL'] : []
lorank_library = library(
  'lorank',
  library_sources,
  cpp_args: library_arguments + export_arguments,
  dependencies: math_dependency,
  gnu_symbol_visibility: 'inlineshidden',
  include_directories: [public_includes, internal_includes],
  install: not get_option('python'),
  link_args: only_the_abi,
  link_language: 'c',  # There is no use of the C++ run-time.
  objects: kernel_objects,
  soversion: 1,
)
lorank_archive = get_option('default_library') == 'both' ? lorank_library.get_static_lib() : lorank_library

lorank_dep = declare_dependency(
  dependencies: math_dependency,
  include_directories: public_includes,
  link_with: lorank_archive,
)
meson.override_dependency('lorank', lorank_dep)

# For the tests and benchmarks, which reach below the ABI.
internal_dep = declare_dependency(dependencies: lorank_dep, include_directories: internal_includes)

if not get_option('python')
  import('pkgconfig').generate(
    lorank_library,
    description: 'Low-rank topic models and recommenders inside the caller\'s memory',
  )
  cmake_version_file = configure_file(
    configuration: {'version': meson.project_version()},
    input: '../tools/cmake/lorank-config-version.cmake.in',
    output: '@BASENAME@',
  )
  install_data('../tools/cmake/lorank-config.cmake', cmake_version_file, install_dir: get_option('libdir') / 'cmake/lorank')
endif
