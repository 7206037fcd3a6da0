suite_sources += files('builder.cpp', 'cocluster.cpp', 'refusals.cpp')
