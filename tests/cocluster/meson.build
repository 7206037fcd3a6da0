suite_sources += files('cocluster.cpp')
