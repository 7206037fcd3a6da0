suite_sources += files('contract.cpp', 'sized.cpp')
