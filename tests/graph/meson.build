suite_sources += files('../kernels/spectral.cpp', 'builder.cpp', 'cocluster.cpp', 'refusals.cpp')
