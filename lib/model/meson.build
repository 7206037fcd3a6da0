library_sources += files('checksum.cpp', 'export.cpp', 'id_index.cpp', 'ids.cpp', 'image.cpp', 'model.cpp', 'overlay.cpp', 'pages.cpp', 'prior.cpp', 'sketch.cpp')
