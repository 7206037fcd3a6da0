library_sources += files(
  'cocluster.cpp',
  'evaluation.cpp',
  'fold.cpp',
  'graph.cpp',
  'information.cpp',
  'library.cpp',
  'model.cpp',
  'overlay.cpp',
  'plsa.cpp',
  'profile.cpp',
  'ranker.cpp',
  'top.cpp',
)
