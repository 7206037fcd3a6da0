suite_sources += files('defaults.cpp', 'documents.cpp', 'information.cpp', 'plsa.cpp', 'summary.cpp')
