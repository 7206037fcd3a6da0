suite_sources += files('em.cpp', 'pairwise.cpp', 'spectral.cpp', 'top.cpp')
