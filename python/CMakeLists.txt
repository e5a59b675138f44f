find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(pimcycle_python NO_EXTRAS binding.cpp)
target_link_libraries(pimcycle_python PRIVATE pimcycle::cli)
target_compile_options(pimcycle_python PRIVATE -O1)  # it only passes data along, and is slow to compile
set_target_properties(pimcycle_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY pimcycle)

if(SKBUILD)
  install(TARGETS pimcycle_python DESTINATION pimcycle COMPONENT python)
  install(TARGETS pimcycle DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  # With these links, PYTHONPATH=build/python is enough to use the package.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/pimcycle)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} pimcycle/*.py)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()
endif()
