suite_sources += files('metrics.cpp', 'rules.cpp', 'split.cpp')
