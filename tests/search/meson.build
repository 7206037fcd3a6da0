suite_sources += files('fold.cpp', 'profile.cpp', 'score.cpp', 'similar.cpp', 'sketch.cpp', 'top.cpp')
