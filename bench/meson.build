if hosted
  executable('lorank-jobs', 'jobs.cpp', dependencies: lorank_threads_dep)
endif
subdir('micro')
