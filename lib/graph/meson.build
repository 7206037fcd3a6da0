kernel_sources += files('../kernels/neighbours.cpp', '../kernels/spectral.cpp')
library_sources += files(
  '../abi/cocluster.cpp',
  '../abi/graph.cpp',
  'builder.cpp',
  'cocluster.cpp',
  'eigen.cpp',
  'means.cpp',
  'search.cpp',
  'short_rows.cpp',
  'shortlist.cpp',
  'spectrum.cpp',
)
