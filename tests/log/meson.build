suite_sources += files('cells.cpp', 'events.cpp', 'saving.cpp', 'tables.cpp', 'text.cpp', 'views.cpp')
