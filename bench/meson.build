if hosted
  executable('lorank-jobs', 'jobs.cpp', dependencies: lorank_dep)
endif
subdir('micro')
