suite_sources += files('links.cpp', 'trends.cpp')
