suite_sources += files('events.cpp', 'saving.cpp', 'text.cpp', 'views.cpp')
