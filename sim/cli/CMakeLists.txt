find_package(CLI11 REQUIRED)

pimcycle_library(cli)
target_link_libraries(pimcycle_cli PUBLIC pimcycle::study PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O1)  # it runs once, and is slow to compile

add_executable(pimcycle main.cpp)
target_link_libraries(pimcycle PRIVATE pimcycle::cli)
install(TARGETS pimcycle COMPONENT command)
