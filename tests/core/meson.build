suite_sources += files('arena.cpp', 'doubles.cpp', 'matrix.cpp', 'random.cpp', 'schedule.cpp', 'sort.cpp')
