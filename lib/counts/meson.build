library_sources += files('item_counts.cpp', 'links.cpp', 'past.cpp')
