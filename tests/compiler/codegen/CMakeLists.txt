pimcycle_tests(codegen pimcycle::codegen)
