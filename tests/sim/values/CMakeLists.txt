pimcycle_tests(values pimcycle::values)
