library_sources += files(
  'ages.cpp',
  'axis.cpp',
  'count_words.cpp',
  'entries.cpp',
  'id_table.cpp',
  'log.cpp',
  'pruning.cpp',
  'saved_log.cpp',
  'unicode.cpp',
  'view.cpp',
  'warm_start.cpp',
  'words.cpp',
)
