suite_sources += files('../kernels/pairwise.cpp', 'fold.cpp', 'profile.cpp', 'refusals.cpp', 'training.cpp')
