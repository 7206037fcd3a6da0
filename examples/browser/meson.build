page_module = executable(
  'learn.wasm',
  'learn.c',
  dependencies: lorank_dep,
  link_args: ['-mexec-model=reactor', '-Wl,--strip-all'],
)
custom_target(
  'page',
  build_by_default: true,
  command: [find_program('bundle.py'), '@INPUT@', '@OUTPUT@'],
  depend_files: files('page.html', 'page.js'),
  input: page_module,
  output: 'lorank.html',
)
