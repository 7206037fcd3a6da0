pytest = find_program('pytest-3', 'pytest', required: false)
if not pytest.found()
  if get_option('command').enabled()
    error('The tests of the command need pytest: python3-pytest on Debian and Ubuntu')
  endif
  warning('Without pytest (python3-pytest on Debian and Ubuntu) the command is not tested')
  subdir_done()
endif

foreach part : ['reading', 'formats', 'choices', 'time', 'limits', 'topics', 'recommenders', 'order', 'updates', 'catalogue', 'output', 'faults', 'faults_saving']
  test(
    'command_' + part,
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', files('test_' + part + '.py')],
    depends: lorank_command,
    env: {
      'LORANK': lorank_command.full_path(),
      'LORANK_SANITIZED': get_option('b_sanitize') == 'none' ? '' : '1',
      'PYTHONDONTWRITEBYTECODE': '1',
    },
    suite: 'command',
    timeout: 600,
  )
endforeach
