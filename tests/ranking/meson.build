suite_sources += files('fold.cpp', 'profile.cpp', 'refusals.cpp', 'training.cpp')
