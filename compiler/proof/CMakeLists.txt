pimcycle_library(proof)
target_link_libraries(pimcycle_proof PUBLIC pimcycle::target)
