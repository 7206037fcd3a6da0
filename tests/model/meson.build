suite_sources += files('golden.cpp', 'image.cpp', 'overlay.cpp')
