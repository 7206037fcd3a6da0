suite_sources += files('fold.cpp', 'profile.cpp', 'sketch.cpp', 'top.cpp')
