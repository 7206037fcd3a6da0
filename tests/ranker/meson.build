suite_sources += files('faults.cpp', 'refusals.cpp', 'training.cpp')
