library_sources += files(
  'batch.cpp',
  'best.cpp',
  'checksum.cpp',
  'export.cpp',
  'finder.cpp',
  'ids.cpp',
  'image.cpp',
  'model.cpp',
  'overlay.cpp',
  'sketch.cpp',
  'top.cpp',
)
kernel_sources += files('../kernels/tile.cpp', '../kernels/top.cpp')
library_sources += files('../abi/model.cpp', '../abi/overlay.cpp', '../abi/top.cpp')
