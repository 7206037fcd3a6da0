suite_sources += files('wrapper.cpp')

# These read the archive and the shared library of a plain optimised build.
pytest = find_program('pytest-3', 'pytest', required: false)
plain = get_option('default_library') == 'both' and get_option('buildtype') == 'release' and get_option('b_sanitize') == 'none'
if pytest.found() and plain and not meson.is_cross_build()
  test(
    'contract',
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', files('test_contract.py')],
    depends: lorank_library,
    env: {'LORANK_BUILD': meson.project_build_root()},
    suite: 'contract',
    timeout: 300,
  )
endif

# Every exported function, with what they take from libm, for tests/examples/test_firmware.py to size.
if host_machine.cpu() == 'cortex-m4'
  roots = []
  foreach declaration : import('fs').read('../../include/lorank.h').split('LORANK_API int32_t ')
    roots += declaration.startswith('lorank_') ? ['-Wl,-u,' + declaration.split('(')[0]] : []
  endforeach
  executable(
    'whole_library',
    link_args: roots + ['-flto', '-Os', '-nostdlib', '-Wl,--gc-sections,--unresolved-symbols=ignore-all,-e0'],
    link_language: 'c',
    link_with: lorank_archive,
  )
endif
