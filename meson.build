project(
  'lorank',
  ['c', 'cpp'],
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'buildtype=release',
    'c_std=c99',
    'cpp_std=c++17',
    'default_library=both',
    'warning_level=2',
  ],
)

cpp = meson.get_compiler('cpp')
# Threads, files and a shell: false on a microcontroller and in WebAssembly.
hosted = host_machine.system() not in ['none', 'wasi']
if host_machine.system() == 'wasi'
  add_project_link_arguments('-fuse-ld=' + meson.current_source_dir() / 'tools/cross/wasm-ld', language: ['c', 'cpp'])
endif

if not meson.is_subproject()
  meson.add_dist_script('sh', '-c', '"$MESON_DIST_ROOT/tools/amalgamate" "$MESON_DIST_ROOT/amalgamation"')
endif

subdir('include')
subdir('lib')
if hosted
  subdir('lib/threads')
endif
if get_option('command').require(hosted).allowed()
  subdir('tools')
endif
if get_option('python')
  subdir('python')
endif
if get_option('tests')
  subdir('examples')
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('bench')
endif
