# Runs at install time, and gives the libraries in `package` names that no other package uses.
#
# A process loads only one library of each name, whatever the run paths say. Without new names, the
# module would get the libfmt or libwebp of a package that was imported earlier, and a package that
# is imported later would get the module's. As in auditwheel, a name takes a hash of the contents.
cmake_policy(VERSION 3.22)

cmake_path(GET python PARENT_PATH python_folder)
find_program(patchelf patchelf HINTS "${python_folder}" REQUIRED)

file(GLOB libraries "${package}/lib/raymill/*")
set(replacements "")
foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(SHA256 "${library}" hash)
    string(SUBSTRING ${hash} 0 8 hash)
    string(REGEX REPLACE "\\.so(.*)$" "-${hash}.so\\1" new_name "${name}")
    execute_process(COMMAND "${patchelf}" --set-soname "${new_name}" "${library}"
                    COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND "${patchelf}" --force-rpath --set-rpath "$ORIGIN" "${library}"
                    COMMAND_ERROR_IS_FATAL ANY)
    # Assimp's file keeps its name, which the programs ask for. The module opens that file by its path.
    if(NOT name STREQUAL assimp_name)
        file(RENAME "${library}" "${package}/lib/raymill/${new_name}")
        list(APPEND replacements --replace-needed "${name}" "${new_name}")
    endif()
endforeach()

file(GLOB binaries "${package}/_core.*.so" "${package}/bin/*" "${package}/lib/raymill/*")
foreach(binary IN LISTS binaries)
    execute_process(COMMAND "${patchelf}" ${replacements} "${binary}" COMMAND_ERROR_IS_FATAL ANY)
endforeach()
