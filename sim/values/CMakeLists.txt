pimcycle_library(values)
target_link_libraries(pimcycle_values PUBLIC pimcycle::target)
# Vectorised, and without fused multiply-adds, which would make results depend on the host.
target_compile_options(pimcycle_values PRIVATE -O3 -ffp-contract=off -fno-trapping-math)
