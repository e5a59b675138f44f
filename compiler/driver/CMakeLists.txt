pimcycle_library(driver)
target_link_libraries(pimcycle_driver PUBLIC pimcycle::codegen pimcycle::proof)
