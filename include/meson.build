public_includes = include_directories('.')
if not get_option('python')
  install_headers('lorank.h', 'lorank.hpp', 'lorank_threads.h')
endif
