on_board = host_machine.cpu() == 'cortex-m4'
if on_board
  board_dep = declare_dependency(
    link_args: ['-nostartfiles', '-Wl,--gc-sections', '-T', meson.current_source_dir() / 'cortex-m4.ld'],
    sources: 'cortex-m4.c',
  )
else
  board_dep = declare_dependency(sources: 'host.c')
endif

programs = {'train': {'sources': ['train.c'], 'ram': '256K'}}

# The model is trained on the workstation, so a cross build needs the command on PATH.
trainer = is_variable('lorank_command') ? lorank_command : find_program('lorank', native: true, required: false)
if trainer.found()
  clicks = custom_target(output: 'clicks.mtx', command: find_program('clicks.py'), capture: true)
  model = custom_target(
    input: clicks,
    output: 'model.lorank',
    command: [trainer, 'train', '@INPUT@', '--rank', '16', '-o', '@OUTPUT@'],
  )
  model_header = custom_target(
    input: model,
    output: 'model.h',
    command: [trainer, 'export', '@INPUT@', '--int8', '--items-only', '--c-array', '--name', 'catalogue', '-o', '@OUTPUT@'],
  )
  programs += {'serve': {'sources': ['serve.c', model_header], 'ram': '4K'}}
endif

foreach name, program : programs
  map = meson.current_build_dir() / name + '.map'
  executable(
    name,
    program['sources'],
    c_args: on_board ? '-flto' : [],
    dependencies: [board_dep, lorank_dep],
    link_args: on_board ? ['-flto', '-Os', '--specs=nano.specs', '-Wl,--defsym=ram_size=' + program['ram'], '-Wl,-Map=' + map] : [],
    link_language: 'c',
  )
endforeach
