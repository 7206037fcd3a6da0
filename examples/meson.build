if host_machine.system() == 'wasi'
  executable('recommend.wasm', 'wasm/recommend.c', dependencies: lorank_dep, link_args: '-mexec-model=reactor')
  subdir('browser')
elif not hosted or not meson.is_cross_build()
  subdir('firmware')
endif
if not meson.is_cross_build()
  executable('recommend_c', 'recommend.c', dependencies: lorank_dep, link_language: 'c')
  executable('recommend_cpp', 'recommend.cpp', dependencies: lorank_dep, override_options: 'optimization=0')
endif
