python = import('python').find_installation(modules: 'cffi', pure: false)

binding = custom_target(
  'binding',
  command: [python, files('write_binding.py'), '@OUTPUT@', '@INPUT@'],
  input: files('../include/lorank.h', '../include/lorank_threads.h'),
  output: '_abi.c',
)

python.extension_module(
  '_abi',
  binding,
  dependencies: [lorank_threads_dep, python.dependency()],
  install: true,
  override_options: ['optimization=1', 'warning_level=0'],  # cffi wrote this file.
  subdir: 'lorank',
)

install_subdir(
  'lorank',
  exclude_directories: '__pycache__',
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
)
