library_sources += files('epoch.cpp', 'first_rows.cpp', 'graph_term.cpp', 'options.cpp', 'ranker.cpp')
