library_sources += files('epoch.cpp', 'first_rows.cpp', 'options.cpp', 'ranker.cpp')
