suite_sources += files('cells.cpp', 'events.cpp', 'histories.cpp', 'retired.cpp', 'saving.cpp', 'steps.cpp', 'tables.cpp', 'text.cpp', 'views.cpp')
