# What a wheel holds beside the Python files of src/python/raymill. These rules are the component
# `wheel`, which pyproject.toml asks for, and which `cmake --install` and CPack leave out.
#   _raymill_command.py       the console script
#   raymill/_core.*.so        the module
#   raymill/bin/              the programs
#   raymill/lib/raymill/      their libraries, renamed by rename_libraries.cmake
# The examples and the manual go to share/raymill in the prefix of the Python environment.
if(SKBUILD_STATE STREQUAL editable)
    message(FATAL_ERROR "raymill cannot be installed as editable. Build it with -DRAYMILL_PYTHON=ON, "
                        "and put build/python on PYTHONPATH; see docs/building.md.")
endif()
if(NOT SKBUILD_DATA_DIR)  # scikit-build-core keeps this folder beside the prefix.
    set(SKBUILD_DATA_DIR ../data)
endif()

set(component COMPONENT wheel EXCLUDE_FROM_ALL)
install(FILES src/python/_raymill_command.py DESTINATION . ${component})
install(TARGETS raymill_python DESTINATION raymill ${component})
install(TARGETS ${programs} DESTINATION raymill/bin ${component})
install_libraries(raymill/lib/raymill ${component})
install(CODE "
    set(package \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/raymill\")
    set(python [[${Python_EXECUTABLE}]])
    set(assimp_name [[$<TARGET_SONAME_FILE_NAME:assimp::assimp>]])
    include([[${CMAKE_CURRENT_LIST_DIR}/rename_libraries.cmake]])" ${component})
install_examples_and_manual(${SKBUILD_DATA_DIR}/share/raymill ${component})
