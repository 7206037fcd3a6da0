if get_option('simd') == 'highway'
  simd_package = dependency('libhwy', version: '>=1.0.3', include_type: 'system', required: false)
  simd_hint = 'Highway 1.0.3 or later: libhwy-dev on Debian and Ubuntu, libhwy on conda-forge'
elif get_option('simd') == 'xsimd'
  simd_package = dependency('xsimd', version: '>=8.1', include_type: 'system', required: false)
  simd_hint = 'xsimd 8.1 or later: libxsimd-dev on Debian and Ubuntu, xsimd on conda-forge'
else
  simd_package = declare_dependency()
endif
if not simd_package.found()
  error('lorank needs pkg-config and the headers of ' + simd_hint + '. -Dsimd=plain needs neither, and is slower.')
endif

# Headers only: libhwy allocates as it loads, and brings in the C++ run-time.
simd_dependency = declare_dependency(
  compile_args: ['-DLORANK_' + get_option('simd').to_upper(), '-DNDEBUG'] + get_option('kernel_flags'),  # Their assertions abort.
  dependencies: simd_package.partial_dependency(compile_args: true, includes: true),
)

kernel_sources = files('built.cpp')
library_sources += files('isa.cpp', 'library.cpp')
