library_sources += files('learn.cpp', 'lists.cpp', 'recommender.cpp', 'saved.cpp', 'text_topics.cpp')
