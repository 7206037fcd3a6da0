suite_sources += files('arena.cpp', 'exponential.cpp', 'matrix.cpp', 'random.cpp', 'schedule.cpp', 'sort.cpp')
