library_sources += files(
  'library.cpp',
  'ranker.cpp',
)
