# find_package(Vivace) gives the SDK as Vivace::static and Vivace::shared.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/VivaceTargets.cmake)
