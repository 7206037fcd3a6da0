python = import('python').find_installation(modules: 'cffi', pure: false)

binding = custom_target(
  'binding',
  command: [python, files('write_binding.py'), '@OUTPUT@', '@INPUT@'],
  input: files('../include/lorank.h', '../include/lorank_threads.h'),
  output: '_abi.c',
)

# One wheel then serves this Python and every later one. pip brings a Meson that can.
stable_abi = meson.version().version_compare('>=1.3') ? {'limited_api': '3.10'} : {}

python.extension_module(
  '_abi',
  binding,
  dependencies: [lorank_threads_dep, python.dependency()],
  install: true,
  kwargs: stable_abi,
  override_options: ['optimization=1', 'warning_level=0'],  # cffi wrote this file.
  subdir: 'lorank',
)

install_subdir(
  'lorank',
  exclude_directories: '__pycache__',
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
)
