pimcycle_tests(mapping pimcycle::mapping)
