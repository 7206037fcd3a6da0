library_sources += files('curve.cpp', 'documents.cpp', 'information.cpp', 'passes.cpp', 'plsa.cpp', 'start.cpp', 'stream.cpp')
