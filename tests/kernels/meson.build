suite_sources += files('em.cpp', 'fold.cpp', 'pairwise.cpp', 'spectral.cpp')
