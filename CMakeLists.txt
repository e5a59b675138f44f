cmake_minimum_required(VERSION 3.25)
project(pimcycle VERSION 0.1.0 LANGUAGES CXX)

option(PIMCYCLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PIMCYCLE_PYTHON "Build the Python package, into python/ of the build folder" OFF)
option(PIMCYCLE_FUZZ "Build the libFuzzer targets, with Clang" OFF)
option(PIMCYCLE_BENCHMARKS "Build the benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)

include(GNUInstallDirs)
find_package(fmt REQUIRED)

# Makes the sources of the calling folder the library pimcycle::<name>.
function(pimcycle_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(pimcycle_${name} STATIC ${sources})
  add_library(pimcycle::${name} ALIAS pimcycle_${name})
  set_target_properties(pimcycle_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(pimcycle_${name} PUBLIC cxx_std_20)
  target_include_directories(pimcycle_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/pimcycle>)
  target_link_libraries(pimcycle_${name} PRIVATE fmt::fmt)
  install(TARGETS pimcycle_${name} EXPORT pimcycle COMPONENT library)
  install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pimcycle/${folder} COMPONENT library
          FILES_MATCHING PATTERN *.h)
endfunction()

# Each folder may use only those before it.
foreach(folder compiler/target compiler/proof compiler/graph compiler/mapping compiler/codegen compiler/driver
               sim/values sim/model sim/study sim/cli)
  add_subdirectory(${folder})
endforeach()

# For find_package(pimcycle).
include(CMakePackageConfigHelpers)
write_basic_package_version_file(pimcycle-config-version.cmake COMPATIBILITY SameMinorVersion)
file(CONFIGURE OUTPUT pimcycle-config.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(yaml-cpp)
find_dependency(ZLIB)
find_dependency(Protobuf)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/pimcycle-targets.cmake)
]])
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pimcycle)
install(EXPORT pimcycle NAMESPACE pimcycle:: FILE pimcycle-targets.cmake DESTINATION ${package_folder} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/pimcycle-config.cmake ${PROJECT_BINARY_DIR}/pimcycle-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

if(PIMCYCLE_PYTHON)
  add_subdirectory(python)
endif()
if(PIMCYCLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
