suite_sources += files('builder.cpp', 'refusals.cpp')
