suite_sources += files('refusals.cpp', 'training.cpp')
