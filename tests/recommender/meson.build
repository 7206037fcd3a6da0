suite_sources += files('calls.cpp', 'model_based.cpp', 'quality.cpp')

if not meson.is_cross_build()
  power_cut = executable(
    'power_cut',
    'power_cut.c',
    '../../examples/firmware/launcher.c',
    dependencies: lorank_dep,
    include_directories: '../../examples/firmware',
  )
  test('a power cut', power_cut, suite: 'library', timeout: 900)
endif
