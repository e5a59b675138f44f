pimcycle_library(values)
target_link_libraries(pimcycle_values PUBLIC pimcycle::target)
target_compile_options(pimcycle_values PRIVATE -ftree-vectorize -ffp-contract=off -fno-trapping-math
                                               $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
