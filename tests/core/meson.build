suite_sources += files('arena.cpp', 'matrix.cpp', 'random.cpp', 'schedule.cpp', 'order.cpp')
