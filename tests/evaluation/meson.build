suite_sources += files('metrics.cpp', 'split.cpp')
