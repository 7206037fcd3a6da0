executable('lorank-jobs', 'jobs.cpp', dependencies: lorank_dep)
subdir('micro')
