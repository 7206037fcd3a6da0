kernel_sources += files('../kernels/neighbours.cpp')
library_sources += files('../abi/graph.cpp', 'builder.cpp', 'search.cpp', 'short_rows.cpp', 'shortlist.cpp')
