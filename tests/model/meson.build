suite_sources += files('faults.cpp', 'golden.cpp', 'image.cpp', 'overlay.cpp')
