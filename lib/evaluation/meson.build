library_sources += files('metrics.cpp', 'ranks.cpp', 'split.cpp')
library_sources += files('../abi/evaluation.cpp')
