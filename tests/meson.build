doctest_dependency = dependency('doctest', include_type: 'system', required: false)
if not doctest_dependency.found() and not cpp.has_header('doctest/doctest.h')
  error('The tests need doctest: doctest-dev on Debian and Ubuntu')
endif

test_arguments = ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS']
if hosted
  test_arguments += '-DLORANK_TEST_THREADS'
else
  runner = find_program('../tools/cross' / meson.get_external_property('runner'))
  foreach missing : ['EXCEPTIONS_BUT_WITH_ALL_ASSERTS', 'POSIX_SIGNALS']
    test_arguments += '-DDOCTEST_CONFIG_NO_' + missing
  endforeach
  test_arguments += '-DDOCTEST_CONFIG_NO_MULTITHREADING='
endif

start_up = []
if host_machine.system() == 'none'
  start_up = declare_dependency(
    dependencies: board_dep,
    link_args: ['-fno-lto', '--specs=rdimon.specs', '-Wl,--defsym=ram_size=4M'],
    sources: 'support/newlib.c',
  )
elif host_machine.system() == 'wasi'
  start_up = declare_dependency(link_args: '-Wl,-z,stack-size=1048576')
  test_arguments += '-D_WASI_EMULATED_SIGNAL'
endif

# The tests spend their time in the library, so they are built for a quick compile.
test_options = [get_option('b_sanitize') == 'none' ? 'optimization=1' : 'optimization=0']
test_dep = declare_dependency(
  compile_args: test_arguments,
  dependencies: [doctest_dependency, internal_dep] + (hosted ? [lorank_threads_dep] : []),
  include_directories: include_directories('.'),
)
test_main = static_library('test_main', 'support/main.cpp', dependencies: test_dep, override_options: test_options)

# Each folder but the last two mirrors one of lib/, and adds to `suite_sources`.
foreach suite : ['core', 'simd', 'kernels', 'model', 'log', 'search', 'counts', 'evaluation', 'graph', 'cocluster', 'plsa', 'ranker', 'recommender', 'jobs', 'abi']
  suite_sources = []
  subdir(suite)
  program = executable(
    'test_' + suite,
    suite_sources,
    dependencies: [test_dep, start_up] + (suite == 'simd' ? [simd_dependency] : []),
    link_whole: test_main,
    override_options: test_options,
  )
  test(
    suite,
    hosted ? program : runner,
    args: hosted ? [] : program,
    suite: 'library',
    timeout: 900,
    priority: suite == 'ranker' ? 1 : 0,  # It takes as long as all the others.
  )
endforeach

if get_option('b_sanitize').contains('address')
  overrun = executable('overrun', 'core/overrun.cpp', dependencies: internal_dep)
  test('a write within an array', overrun, suite: 'library')
  test('a write past an array', overrun, args: 'past', should_fail: true, suite: 'library')
endif
if hosted
  subdir('platforms')
elif host_machine.system() == 'none'
  executable(
    'life',
    'platforms/life.c',
    dependencies: [board_dep, lorank_dep],
    include_directories: include_directories('../examples/firmware'),
    link_args: small_link + '-Wl,--defsym=ram_size=4M',
    link_language: 'c',
  )
endif
if host_machine.system() == 'linux' and meson.is_cross_build()
  executable('count', 'support/count.c', dependencies: lorank_dep, link_args: '-static', link_language: 'c')
endif

if get_option('command').require(hosted).allowed()
  subdir('command')
endif
