library_sources += files('cocluster.cpp', 'eigen.cpp', 'means.cpp', 'spectrum.cpp')
