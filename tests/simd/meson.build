suite_sources += files('vocabulary.cpp')
