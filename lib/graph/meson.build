library_sources += files('builder.cpp', 'search.cpp', 'shortlist.cpp')
