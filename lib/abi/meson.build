library_sources += files(
  '../serving/fold.cpp',
  '../serving/profile.cpp',
  'fold.cpp',
  'profile.cpp',
  'library.cpp',
  'ranker.cpp',
)
