cmake_minimum_required(VERSION 3.25)
project(user_memory LANGUAGES CXX)

find_package(pimcycle REQUIRED)

add_executable(user_memory main.cpp)
target_link_libraries(user_memory PRIVATE pimcycle::model pimcycle::proof)
