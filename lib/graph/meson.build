library_sources += files('builder.cpp', 'search.cpp', 'short_rows.cpp', 'shortlist.cpp')
