library_sources += files('split.cpp')
library_sources += files('../abi/evaluation.cpp')
