find_package(GTest REQUIRED)
include(GoogleTest)

# Makes the sources of the calling folder the GoogleTest program <name>_tests, linked with the other arguments.
function(pimcycle_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_compile_options(${name}_tests PRIVATE -O0)  # the libraries do the work; this halves the build
  target_link_libraries(${name}_tests PRIVATE ${ARGN} fmt::fmt GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS compiler/*/CMakeLists.txt sim/*/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(PIMCYCLE_BENCHMARKS)
  add_subdirectory(bench)
endif()
add_subdirectory(fuzz)
