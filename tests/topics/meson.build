suite_sources += files('../kernels/em.cpp', 'documents.cpp', 'information.cpp', 'plsa.cpp')
