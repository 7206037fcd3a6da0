library_sources += files(
  'library.cpp',
)
