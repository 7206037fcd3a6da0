suite_sources += files('fold.cpp', 'profile.cpp', 'similar.cpp', 'sketch.cpp', 'top.cpp')
