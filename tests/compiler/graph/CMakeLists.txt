pimcycle_tests(graph pimcycle::graph)
target_compile_definitions(graph_tests PRIVATE DOCS_FOLDER="${PROJECT_SOURCE_DIR}/docs")
