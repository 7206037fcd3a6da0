on_board = host_machine.system() == 'none'
if on_board
  is_arm = host_machine.cpu_family() == 'arm'
  memory = '-Wl,--defsym=' + ',--defsym='.join(meson.get_external_property('memory'))
  board_dep = declare_dependency(
    link_args: ['-nostartfiles', '-Wl,--gc-sections', memory, '-T', meson.current_source_dir() / 'qemu.ld'],
    sources: 'qemu.c',
  )
  small_code = ['-flto', '-ffunction-sections', '-fdata-sections', '-fmerge-all-constants']
  small_link = small_code + ['-Os'] + (is_arm ? ['--specs=nano.specs'] : [])
else
  board_dep = declare_dependency(sources: 'host.c')
endif

programs = {
  'train': {'sources': ['train.c'], 'ram': '256K'},
  'learn': {'sources': ['learn.c', 'launcher.c'], 'ram': '128K'},
}

# The model is trained on the workstation, so a cross build needs the command on PATH.
trainer = is_variable('lorank_command') ? lorank_command : find_program('lorank', native: true, required: false)
if trainer.found()
  clicks = custom_target(output: 'clicks.csv', command: find_program('clicks.py'), capture: true)
  model = custom_target(
    input: clicks,
    output: 'model.lorank',
    command: [trainer, 'train', '@INPUT@', '--rank', '16', '-o', '@OUTPUT@'],
  )
  # A warm start from a model with no mix keeps the fixed weights, which leave no part out.
  unmixed = custom_target(
    input: clicks,
    output: 'unmixed.lorank',
    command: [trainer, 'train', '@INPUT@', '--rank', '16', '--no-mix', '-o', '@OUTPUT@'],
  )
  fixed = custom_target(
    input: [clicks, unmixed],
    output: 'fixed.lorank',
    command: [trainer, 'train', '@INPUT0@', '--warm-start', '@INPUT1@', '--mix', '-o', '@OUTPUT@'],
  )
  export = [trainer, 'export', '@INPUT@', '--int8', '--items-only', '--c-array', '-o', '@OUTPUT@']
  model_header = custom_target(input: model, output: 'model.h', command: export + ['--name', 'catalogue'])
  fixed_header = custom_target(input: fixed, output: 'fixed.h', command: export + ['--name', 'fixed'])
  programs += {'serve': {'sources': ['serve.c', model_header], 'ram': '5K'}}
  programs += {'costs': {'sources': ['costs.c', model_header, fixed_header], 'ram': '8K'}}

  topics = custom_target(
    input: 'notes.txt',
    output: 'topics.lorank',
    command: [trainer, 'topics', '@INPUT@', '--topics', '2', '-o', '@OUTPUT@'],
  )
  topics_source = custom_target(
    input: topics,
    output: ['topics.c', 'topics.h'],
    command: [trainer, 'export', '@INPUT@', '--c-array', '--keep-rare', '--name', 'topics', '-o', '@OUTPUT0@'],
  )
  programs += {'words': {'sources': ['words.c', topics_source], 'ram': '8K'}}
endif

firmware = []
foreach name, program : programs
  map = meson.current_build_dir() / name + '.map'
  firmware += executable(
    name,
    program['sources'],
    c_args: on_board ? small_code : [],
    dependencies: [board_dep, lorank_dep],
    link_args: on_board ? small_link + ['-Wl,--defsym=ram_size=' + program['ram'], '-Wl,-Map=' + map] : [],
    link_language: 'c',
  )
endforeach
alias_target('firmware', firmware)
