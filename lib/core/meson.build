library_sources += files('matrix.cpp', 'status.cpp')
