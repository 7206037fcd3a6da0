# With -Dcommand=auto, a missing package skips the command instead of stopping the build.
command_packages = {
  'libcli11-dev': dependency('CLI11', include_type: 'system', required: false),
  'nlohmann-json3-dev': dependency('nlohmann_json', include_type: 'system', required: false),
  'zlib1g-dev': dependency('zlib', include_type: 'system', required: false),
  'libarchive-dev': dependency('libarchive', include_type: 'system', required: false),
  'libc6-dev': dependency('iconv', required: false),
  'libutf8proc-dev': dependency('libutf8proc', include_type: 'system', required: false),
  'libfast-float-dev': cpp.has_header('fast_float/fast_float.h') ? declare_dependency() : dependency('', required: false),
  'libcsv-dev': cpp.find_library('csv', has_headers: 'csv.h', required: false),
}
missing_packages = []
command_dependencies = []
foreach package, found : command_packages
  command_dependencies += found
  if not found.found()
    missing_packages += package
  endif
endforeach
if missing_packages.length() > 0
  advice = 'The lorank command needs these packages (Debian and Ubuntu names): ' + ' '.join(missing_packages)
  if get_option('command').enabled()
    error(advice)
  endif
  warning(advice + '. It will not be built.')
  lorank_command = disabler()
  readers_dep = disabler()
  subdir_done()
endif

subdir('command')

lorank_command = executable(
  'lorank',
  command_sources,
  dependencies: [readers_dep, lorank_threads_dep],
  install: true,
  override_options: ['optimization=1'],  # The time goes in the readers and the library.
)
meson.override_find_program('lorank', lorank_command)
