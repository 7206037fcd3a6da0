suite_sources += files('image.cpp', 'overlay.cpp', 'top.cpp')
