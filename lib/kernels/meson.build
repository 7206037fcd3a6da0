# A family is NAME.hpp (its table), NAME.inc (its loops) and NAME.cpp (one build for each target).
kernel_sources += files(
  'em.cpp',
  'pairwise.cpp',
  'spectral.cpp',
  'tile.cpp',
  'top.cpp',
)
