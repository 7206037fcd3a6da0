suite_sources += files('builder.cpp')
