if host_machine.system() == 'wasi'
  front_door = ['-mexec-model=reactor', '-Wl,--strip-all']
  foreach call : ['size', 'open', 'add', 'learn', 'top', 'forget', 'save', 'reason']
    front_door += '-Wl,--export=lorank_recommender_' + call
  endforeach
  executable('lorank.wasm', link_args: front_door, link_language: 'c', link_whole: lorank_archive)
  subdir('browser')
elif not hosted or not meson.is_cross_build()
  subdir('firmware')
endif
if not meson.is_cross_build()
  executable('recommend_c', 'recommend.c', dependencies: lorank_dep, link_language: 'c')
  executable('recommend_cpp', 'recommend.cpp', dependencies: lorank_dep, override_options: 'optimization=0')
endif
