# The programs that scripts/dist builds against each platform's installed library.

cmake_minimum_required(VERSION 3.22)
project(platform_clients LANGUAGES CXX)

add_subdirectory(../released released)
find_package(pdesc CONFIG REQUIRED)
add_executable(over_open over_open.cc)
target_link_libraries(over_open PRIVATE pdesc::pdesc)
