# For find_package(lorank): the targets lorank::lorank and lorank::threads.
get_filename_component(lorank_libdir "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
find_path(lorank_INCLUDE_DIR lorank.h REQUIRED
  HINTS "${lorank_libdir}/../include" "${lorank_libdir}/../../include")
find_library(lorank_LIBRARY lorank HINTS "${lorank_libdir}" REQUIRED)
find_library(lorank_THREADS_LIBRARY lorank_threads HINTS "${lorank_libdir}")

if(NOT TARGET lorank::lorank)
  add_library(lorank::lorank INTERFACE IMPORTED)
  target_include_directories(lorank::lorank INTERFACE "${lorank_INCLUDE_DIR}")
  target_link_libraries(lorank::lorank INTERFACE "${lorank_LIBRARY}" m)
  if(lorank_THREADS_LIBRARY)
    add_library(lorank::threads INTERFACE IMPORTED)
    target_link_libraries(lorank::threads INTERFACE "${lorank_THREADS_LIBRARY}" lorank::lorank -pthread)
    if(lorank_THREADS_LIBRARY MATCHES "\\.a$") # A C link does not add the C++ run-time.
      target_link_libraries(lorank::threads INTERFACE $<IF:$<PLATFORM_ID:Darwin,iOS,Android,FreeBSD>,c++,stdc++>)
    endif()
  endif()
endif()
