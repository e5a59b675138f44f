pimcycle_tests(driver pimcycle::driver)
