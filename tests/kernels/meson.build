suite_sources += files(
)
