library_sources += files(
  'best.cpp',
  'checksum.cpp',
  'ids.cpp',
  'model.cpp',
  'overlay.cpp',
)
