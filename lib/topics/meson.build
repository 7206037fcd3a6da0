kernel_sources += files('../kernels/em.cpp')
library_sources += files(
  '../abi/information.cpp',
  '../abi/plsa.cpp',
  'documents.cpp',
  'information.cpp',
  'passes.cpp',
  'plsa.cpp',
  'start.cpp',
)
