suite_sources += files('documents.cpp', 'information.cpp', 'plsa.cpp')
