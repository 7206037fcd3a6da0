library_sources += files(
  'builder.cpp',
  'cocluster.cpp',
  'eigen.cpp',
  'means.cpp',
  'search.cpp',
  'short_rows.cpp',
  'shortlist.cpp',
  'spectrum.cpp',
)
