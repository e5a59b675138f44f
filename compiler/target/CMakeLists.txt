pimcycle_library(target)
# Fused multiply-adds would make results depend on the host.
set_source_files_properties(arithmetic.cpp PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fvect-cost-model=dynamic;-ffp-contract=off;-fno-trapping-math")
