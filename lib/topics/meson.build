kernel_sources += files('../kernels/em.cpp')
library_sources += files(
  '../abi/information.cpp',
  '../abi/plsa.cpp',
  'curve.cpp',
  'documents.cpp',
  'information.cpp',
  'passes.cpp',
  'plsa.cpp',
  'start.cpp',
  'stream.cpp',
)
