library_sources += files('evaluator.cpp', 'examiner.cpp', 'metrics.cpp', 'split.cpp')
