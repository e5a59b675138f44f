# Installs the library, and builds and runs user_memory/ against it as a project of its own.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME Example.Install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix} --component library)
add_test(NAME Example.UserMemory
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/user_memory
                 ${CMAKE_CURRENT_BINARY_DIR}/user_memory --build-generator ${CMAKE_GENERATOR}
                 --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                                 "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}"
                 --test-command user_memory)
set_tests_properties(Example.Install PROPERTIES FIXTURES_SETUP installed)
# One scalar and two loads, each 10 + 4 x 10 on the links, 4 x 10 on the port, 2 to end, and 20 or 55 in the DRAM.
set_tests_properties(Example.UserMemory PROPERTIES FIXTURES_REQUIRED installed
                     PASS_REGULAR_EXPRESSION "same row: 225 ns.*other rows: 295 ns.*verdict: unproved")

# Never built: it gives the linter the example's flags.
add_executable(user_memory_example EXCLUDE_FROM_ALL user_memory/main.cpp)
target_link_libraries(user_memory_example PRIVATE pimcycle::model pimcycle::proof)
