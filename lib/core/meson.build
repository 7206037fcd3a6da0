library_sources += files('arena.cpp', 'arguments.cpp', 'histories.cpp', 'job.cpp', 'matrix.cpp', 'schedule.cpp', 'status.cpp', 'top_k.cpp', 'transpose.cpp')
