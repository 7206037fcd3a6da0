library_sources += files('batch.cpp', 'finder.cpp', 'fold_in.cpp', 'new_rows.cpp', 'profile.cpp', 'top_n.cpp')
