# A user's project, built by .ci/checks/install. It fetches libcdae from REPOSITORY if that is given, and else finds it.
cmake_minimum_required(VERSION 3.20)
project(consumer C CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(cdae GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(cdae)
else()
  find_package(cdae 0.1 REQUIRED)
endif()

add_executable(in_c robot.c)
target_link_libraries(in_c PRIVATE cdae::cdae m)
add_executable(in_cpp robot.cpp)
target_link_libraries(in_cpp PRIVATE cdae::cdae)
add_executable(in_c_static robot.c)
target_link_libraries(in_c_static PRIVATE cdae::static m)
