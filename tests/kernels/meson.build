suite_sources += files('scan.cpp', 'em.cpp', 'pairwise.cpp', 'spectral.cpp', 'top.cpp')
