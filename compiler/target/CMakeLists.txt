pimcycle_library(target)
# Fused multiply-adds would make results depend on the host.
set_source_files_properties(arithmetic.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-trapping-math")

find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(pimcycle_target SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(pimcycle_target PRIVATE yaml-cpp ZLIB::ZLIB Threads::Threads)

file(GLOB chips CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${chips})
foreach(chip ${chips})
  cmake_path(GET chip STEM name)
  file(READ ${chip} text)
  string(APPEND preset_rows "      {\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
configure_file(presets.cpp.in presets.cpp @ONLY)
target_sources(pimcycle_target PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp)

if(PIMCYCLE_FUZZ)  # RapidJSON 1.1 adds to a null pointer to find that its stack is empty, and uses nothing there
  set_source_files_properties(json.cpp json_program_reader.cpp link_table.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
