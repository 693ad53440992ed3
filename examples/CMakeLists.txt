# Part of pdesc's own build, and also a project of its own against the installed package:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(pdesc_examples LANGUAGES CXX)

if(NOT TARGET pdesc::pdesc)
  find_package(pdesc REQUIRED)
endif()

foreach(name demo cnn_and_loop)
  add_executable(pdesc_${name} ${name}.cc)
  target_link_libraries(pdesc_${name} PRIVATE pdesc::pdesc)
endforeach()
