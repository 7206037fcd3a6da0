# For add_subdirectory and FetchContent, which get the targets lorank::lorank and lorank::threads,
# and for Zephyr and ESP-IDF. Meson builds everything else. See docs/embedding.md.
cmake_minimum_required(VERSION 3.16)

file(GLOB sources "${CMAKE_CURRENT_LIST_DIR}/lib/*/*.cpp")
list(FILTER sources EXCLUDE REGEX "/lib/threads/[^/]*$")

if(ESP_PLATFORM)
  idf_component_register(SRCS ${sources} INCLUDE_DIRS include)
  set(library ${COMPONENT_LIB})
elseif(ZEPHYR_CURRENT_MODULE_DIR)
  if(NOT CONFIG_LORANK)
    return()
  endif()
  zephyr_library_named(lorank)
  zephyr_library_sources(${sources})
  zephyr_include_directories(include)
  set(library lorank)
else()
  project(lorank LANGUAGES C CXX)
  add_library(lorank STATIC ${sources})
  set(library lorank)
  target_include_directories(lorank PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>)
  target_link_libraries(lorank PUBLIC $<$<NOT:$<BOOL:${MSVC}>>:m>)

  # CMake's default is no optimisation at all, which no one wants of these kernels.
  if(NOT MSVC AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(lorank PRIVATE $<$<CONFIG:>:$<IF:$<PLATFORM_ID:Generic>,-Os,-O3>>)
  endif()

  if(NOT CMAKE_CROSSCOMPILING) # A cross compiler must not be given the host's /usr/include.
    find_path(LORANK_HIGHWAY_DIR hwy/highway.h DOC "The folder that holds Highway's hwy/")
  endif()

  find_package(Threads QUIET)
  if(Threads_FOUND)
    add_library(lorank_threads STATIC EXCLUDE_FROM_ALL lib/threads/threads.cpp)
    add_library(lorank::threads ALIAS lorank_threads)
    target_compile_features(lorank_threads PRIVATE cxx_std_17)
    # A project that knows only C would not link the C++ run-time, which std::thread needs.
    set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(FILTER runtime INCLUDE REGEX "c[+][+]")
    target_link_libraries(lorank_threads PUBLIC lorank PRIVATE Threads::Threads ${runtime})
  endif()

  if(NOT CMAKE_SYSTEM_NAME STREQUAL Generic) # So that both may go into a shared library.
    get_directory_property(targets BUILDSYSTEM_TARGETS)
    set_target_properties(${targets} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()

  # A parent that installs and exports its own targets needs this one installed too.
  include(GNUInstallDirs)
  install(TARGETS lorank EXPORT lorank INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES include/lorank.h include/lorank.hpp TYPE INCLUDE)
  install(EXPORT lorank NAMESPACE lorank:: FILE lorank-config.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lorank)
endif()

add_library(lorank::lorank ALIAS ${library})
# Each source has names of its own, and compiles its own family of kernels.
set_target_properties(${library} PROPERTIES UNITY_BUILD OFF)
target_compile_features(${library} PRIVATE cxx_std_17)
target_include_directories(${library} PRIVATE lib)
if(NOT MSVC) # lib/meson.build has the reasons.
  target_compile_options(${library} PRIVATE -fno-exceptions -fno-rtti -fno-fast-math -fno-math-errno
    -fno-strict-aliasing -ffunction-sections -fdata-sections)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
  target_compile_options(${library} PRIVATE -fno-ipa-modref)
endif()

option(LORANK_PLAIN "Use the compiler's own vectors, and no Highway" OFF)
if(LORANK_PLAIN)
  target_compile_definitions(${library} PRIVATE LORANK_PLAIN)
elseif(LORANK_HIGHWAY_DIR)
  target_include_directories(${library} SYSTEM PRIVATE "${LORANK_HIGHWAY_DIR}")
endif()
