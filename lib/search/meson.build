library_sources += files(
  'batch.cpp',
  'bonus.cpp',
  'explain.cpp',
  'finder.cpp',
  'history.cpp',
  'new_rows.cpp',
  'profile.cpp',
  'query.cpp',
  'row_work.cpp',
  'tally.cpp',
  'taste.cpp',
  'top_n.cpp',
)
