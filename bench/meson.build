if hosted
  executable('lorank-jobs', 'jobs.cpp', dependencies: [lorank_dep, dependency('threads')])
endif
subdir('micro')
