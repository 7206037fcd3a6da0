if host_machine.system() == 'wasi'
  executable('recommend.wasm', 'wasm/recommend.c', dependencies: lorank_dep, link_args: '-mexec-model=reactor')
else
  subdir('firmware')
endif
if hosted
  executable('recommend_c', 'recommend.c', dependencies: lorank_dep, link_language: 'c')
  executable('recommend_cpp', 'recommend.cpp', dependencies: lorank_dep, override_options: 'optimization=0')
endif
