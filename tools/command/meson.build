# The readers need only the types of lorank.h, so the fuzzer links them without the library.
command_includes = [public_includes, include_directories('.')]
readers_dep = declare_dependency(
  dependencies: command_dependencies,
  include_directories: command_includes,
  link_with: static_library(
    'readers',
    files(
      'readers/dataset.cpp',
      'readers/fields.cpp',
      'readers/items.cpp',
      'readers/layout.cpp',
      'readers/lines.cpp',
      'readers/matrix.cpp',
      'readers/matrix_market.cpp',
      'readers/names.cpp',
      'readers/source.cpp',
      'readers/table.cpp',
      'readers/text.cpp',
      'readers/words.cpp',
    ),
    dependencies: command_dependencies,
    include_directories: command_includes,
  ),
)

command_sources = files(
  'command_line.cpp',
  'evaluation.cpp',
  'input.cpp',
  'item_graph.cpp',
  'main.cpp',
  'model.cpp',
  'report_json.cpp',
  'report_text.cpp',
  'save.cpp',
  'session.cpp',
  'verbs/cocluster.cpp',
  'verbs/evaluate.cpp',
  'verbs/export.cpp',
  'verbs/info.cpp',
  'verbs/recommend.cpp',
  'verbs/topics.cpp',
  'verbs/train.cpp',
)
