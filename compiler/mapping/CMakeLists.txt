pimcycle_library(mapping)
target_link_libraries(pimcycle_mapping PUBLIC pimcycle::graph pimcycle::target)
