find_package(benchmark REQUIRED)
find_package(Boost REQUIRED)

add_custom_target(benchmarks)

# Makes <name>.cpp the Google Benchmark program <name>_bench, linked with the other arguments.
function(pimcycle_benchmark name)
  add_executable(${name}_bench EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name}_bench PRIVATE ${ARGN} benchmark::benchmark)
  add_dependencies(benchmarks ${name}_bench)
endfunction()

pimcycle_benchmark(solver pimcycle::proof Boost::headers)
pimcycle_benchmark(timing pimcycle::model pimcycle::proof)
