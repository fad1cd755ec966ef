# find_package(Vivace) gives the SDK as Vivace::static and Vivace::shared, and where they are
# installed, Vivace::native and Vivace::field. COMPONENTS trace adds Vivace::trace.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/VivaceTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/VivaceNative.cmake OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/VivaceField.cmake OPTIONAL)
if(trace IN_LIST Vivace_FIND_COMPONENTS)
  include(${CMAKE_CURRENT_LIST_DIR}/VivaceTrace.cmake)
endif()
