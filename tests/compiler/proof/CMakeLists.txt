find_package(Boost REQUIRED)
pimcycle_tests(proof pimcycle::proof pimcycle::model timing_cases Boost::headers)
