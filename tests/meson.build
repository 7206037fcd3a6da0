doctest_dependency = dependency('doctest', include_type: 'system', required: false)
if not doctest_dependency.found() and not cpp.has_header('doctest/doctest.h')
  error('The tests need doctest: doctest-dev on Debian and Ubuntu')
endif

# The tests spend their time in the library, so they are built for a quick compile.
test_options = ['optimization=1']
test_dep = declare_dependency(
  compile_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'] + (hosted ? ['-DLORANK_TEST_THREADS'] : []),
  dependencies: [doctest_dependency, internal_dep] + (hosted ? [lorank_threads_dep] : []),
  include_directories: include_directories('.'),
)
test_main = static_library('test_main', 'support/main.cpp', dependencies: test_dep, override_options: test_options)

# Each folder mirrors a layer of lib/, and sets `suite_sources`.
foreach suite : ['core', 'kernels', 'serving', 'evaluation', 'graph', 'topics', 'ranking', 'abi']
  suite_sources = []
  subdir(suite)
  program = executable(
    'test_' + suite,
    suite_sources,
    dependencies: test_dep,
    link_whole: test_main,
    override_options: test_options,
  )
  test(suite, program, suite: 'library', timeout: 600)
endforeach

if get_option('command').require(hosted).allowed()
  subdir('command')
endif
