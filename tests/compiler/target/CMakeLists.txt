pimcycle_tests(target pimcycle::target)
target_compile_definitions(target_tests PRIVATE PIMCYCLE_DOCS="${PROJECT_SOURCE_DIR}/docs")
