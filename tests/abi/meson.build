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
