library_sources += files('arena.cpp', 'matrix.cpp', 'schedule.cpp', 'status.cpp', 'top_k.cpp')
