pimcycle_library(study)
target_link_libraries(pimcycle_study PUBLIC pimcycle::driver pimcycle::proof pimcycle::model pimcycle::values)
set_source_files_properties(run.cpp PROPERTIES COMPILE_DEFINITIONS PIMCYCLE_VERSION="${PROJECT_VERSION}")
