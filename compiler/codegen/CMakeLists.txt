pimcycle_library(codegen)
target_link_libraries(pimcycle_codegen PUBLIC pimcycle::mapping)
