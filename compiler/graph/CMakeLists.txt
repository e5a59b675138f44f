find_package(Protobuf REQUIRED)
find_file(ONNX_PROTO onnx/onnx.proto REQUIRED)

# Lite-runtime classes in a namespace of our own cannot clash with another copy of ONNX in the same process.
file(READ ${ONNX_PROTO} proto)
string(REPLACE "package onnx;" "package pimcycle.onnx;" proto "${proto}")
if(NOT proto MATCHES "attribute_proto = 11")  # fields of IR versions 9 and 10, which Debian 12's copy lacks
  string(REPLACE "message FunctionProto {"
         "message FunctionProto { repeated AttributeProto attribute_proto = 11; optional string overload = 13;"
         proto "${proto}")
  string(REPLACE "message NodeProto {" "message NodeProto { optional string overload = 8;" proto "${proto}")
endif()
file(GENERATE OUTPUT onnx.proto CONTENT "${proto}")
add_custom_command(OUTPUT onnx.pb.cc onnx.pb.h COMMAND protobuf::protoc --cpp_out=lite:. onnx.proto
                   DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/onnx.proto)

pimcycle_library(graph)
target_sources(pimcycle_graph PRIVATE onnx.pb.cc)
set_source_files_properties(onnx.pb.cc PROPERTIES COMPILE_OPTIONS "-O1;-w")
target_include_directories(pimcycle_graph SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pimcycle_graph PUBLIC pimcycle::target PRIVATE protobuf::libprotobuf-lite)

# These only describe the work, and optimising them would double the build for nothing.
file(GLOB operators operators/*.cpp)
set_source_files_properties(${operators} PROPERTIES COMPILE_OPTIONS -Og)
