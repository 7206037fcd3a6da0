library_sources += files('epoch.cpp', 'first_rows.cpp', 'graph_term.cpp', 'held_out.cpp', 'mixer.cpp', 'options.cpp', 'ranker.cpp', 'spectral_start.cpp', 'trial.cpp', 'weight_fit.cpp')
