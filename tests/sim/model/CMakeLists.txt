# Chips and programs for the tests of the simulator and of the prover.
add_library(timing_cases STATIC support/round_chip.cpp support/random_case.cpp support/clocked_reference.cpp)
target_compile_options(timing_cases PRIVATE -O1)
target_link_libraries(timing_cases PUBLIC pimcycle::target PRIVATE fmt::fmt)

pimcycle_tests(model pimcycle::model timing_cases)
