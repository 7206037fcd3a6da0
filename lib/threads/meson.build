# Unlike the library proper, this uses the C++ run-time. pkg-config names it for static C links.
cpp_runtime = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <cstddef>') != '' ? '-lc++' : '-lstdc++'
threads_library = library(
  'lorank_threads',
  'threads.cpp',
  cpp_args: export_arguments,
  dependencies: dependency('threads'),
  gnu_symbol_visibility: 'inlineshidden',
  include_directories: public_includes,
  install: not get_option('python'),
  link_args: only_the_abi,
  soversion: 0,
)

lorank_threads_dep = declare_dependency(
  dependencies: [lorank_dep, dependency('threads')],
  link_with: get_option('default_library') == 'both' ? threads_library.get_static_lib() : threads_library,
)
meson.override_dependency('lorank_threads', lorank_threads_dep)

if not get_option('python')
  import('pkgconfig').generate(
    threads_library,
    description: 'A ready executor for lorank',
    libraries_private: cpp_runtime,
    requires: lorank_library,
  )
endif
