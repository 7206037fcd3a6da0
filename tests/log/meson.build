suite_sources += files('events.cpp', 'saving.cpp', 'tables.cpp', 'text.cpp', 'views.cpp')
