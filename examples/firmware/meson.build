board_dep = declare_dependency(
  link_args: ['-nostartfiles', '-Wl,--gc-sections', '-T', meson.current_source_dir() / 'board.ld'],
  sources: 'board.c',
)
