library_sources += files('count_unit.cpp', 'curve.cpp', 'documents.cpp', 'information.cpp', 'maximise.cpp', 'passes.cpp', 'plsa.cpp', 'start.cpp', 'stream.cpp', 'summary.cpp')
