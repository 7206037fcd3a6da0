suite_sources += files('faults.cpp', 'logs.cpp', 'mix.cpp', 'refusals.cpp', 'training.cpp')
