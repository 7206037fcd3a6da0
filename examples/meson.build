if host_machine.cpu() == 'cortex-m4'
  subdir('firmware')
endif
