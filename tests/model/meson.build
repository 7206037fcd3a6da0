suite_sources += files('exports.cpp', 'faults.cpp', 'golden.cpp', 'image.cpp', 'overlay.cpp', 'pages.cpp')
