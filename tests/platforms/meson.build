# Programs whose output CI compares between systems. They link the shared library, if there is one.
foreach name, source : {'lists': files('lists.c'), 'show': files('../release/show.c')}
  executable(name, source, include_directories: public_includes, link_with: lorank_library, link_language: 'c')
endforeach

if host_machine.system() == 'windows' and cpp.get_id() == 'gcc'
  executable('msvc_spellings', 'msvc_spellings.cpp', include_directories: internal_includes)
endif

if get_option('b_lto')
  executable('aliasing', 'aliasing.c', dependencies: lorank_dep, link_language: 'c')
endif
