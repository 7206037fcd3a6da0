page_module = executable('page.wasm', 'topics.c', dependencies: lorank_dep, link_args: front_door)
custom_target(
  'page',
  build_by_default: true,
  command: [find_program('bundle.py'), '@INPUT@', '@OUTPUT@'],
  depend_files: files('page.html', 'page.js'),
  input: page_module,
  output: 'lorank.html',
)
