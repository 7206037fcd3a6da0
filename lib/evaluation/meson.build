library_sources += files('metrics.cpp', 'ranks.cpp', 'split.cpp')
