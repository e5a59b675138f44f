find_package(PkgConfig REQUIRED)
pkg_check_modules(SYSTEMC REQUIRED systemc)

# SystemC's headers must be told the C++ standard that its library was built with, which only a symbol's name records.
find_library(SYSTEMC_LIBRARY systemc HINTS ${SYSTEMC_LIBRARY_DIRS} REQUIRED)
file(STRINGS ${SYSTEMC_LIBRARY} api_symbol REGEX "sc_api_version_[0-9_]+cxx[0-9]+L" LIMIT_COUNT 1)
string(REGEX MATCH "cxx([0-9]+L)" api_symbol "${api_symbol}")

pimcycle_library(model)
target_compile_definitions(pimcycle_model PUBLIC SC_CPLUSPLUS=${CMAKE_MATCH_1})
target_include_directories(pimcycle_model PUBLIC ${SYSTEMC_INCLUDE_DIRS})
target_link_libraries(pimcycle_model PUBLIC pimcycle::target ${SYSTEMC_LIBRARY})
