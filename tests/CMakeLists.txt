find_package(doctest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(raymill_tests ${sources})
target_include_directories(raymill_tests PRIVATE .)
target_include_directories(raymill_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(raymill_tests PRIVATE raymill_pipeline doctest::doctest PkgConfig::openexr
                      PkgConfig::textures draco::draco meshoptimizer::meshoptimizer)
target_compile_definitions(raymill_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(raymill_tests PRIVATE -O1)  # builds in half the time
add_dependencies(raymill_tests raymill)

add_test(NAME raymill_tests COMMAND raymill_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
