pimcycle_library(target)
