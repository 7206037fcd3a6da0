suite_sources += files('image.cpp', 'top.cpp')
