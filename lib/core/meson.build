library_sources += files('matrix.cpp', 'schedule.cpp', 'status.cpp')
