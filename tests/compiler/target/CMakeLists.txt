pimcycle_tests(target pimcycle::target)
