library_sources += files('epoch.cpp', 'options.cpp', 'ranker.cpp')
