# Runs at install time, and copies `assimp` and the libraries that it and `program` load into
# `folder`. It asks the loader where they are, since file(GET_RUNTIME_DEPENDENCIES) ignores the
# LD_LIBRARY_PATH of modules.
cmake_policy(VERSION 3.22)

# These must match the node's kernel, driver or network, or come with every Linux. What only they
# need stays behind too.
set(of_the_node "ld-linux.*" libc libm libmvec libdl librt libpthread libutil libz
                "libstdc\\+\\+" libgcc_s "libmpi.*" "libopen-.*" "libpmi.*" libcuda "libnvidia.*")
foreach(library IN LISTS mpi_libraries)
    get_filename_component(name "${library}" NAME_WE)
    list(APPEND of_the_node "${name}")
endforeach()
list(JOIN of_the_node "|" of_the_node)

execute_process(COMMAND ldd "${program}" "${assimp}" OUTPUT_VARIABLE loaded
                COMMAND_ERROR_IS_FATAL ANY)
set(waiting "${program}")
set(bundled "")

macro(bundle name path)
    file(REAL_PATH "${path}" library)
    file(INSTALL DESTINATION "${folder}" TYPE FILE RENAME "${name}" FILES "${library}")
    # A run path of its own would lead back to where it came from, and hide the program's.
    file(RPATH_REMOVE FILE "$ENV{DESTDIR}${folder}/${name}")
    list(APPEND bundled "${name}")
    list(APPEND waiting "${library}")
endmacro()

cmake_path(GET assimp FILENAME assimp_name)
bundle("${assimp_name}" "${assimp}")
while(waiting)
    list(POP_FRONT waiting binary)
    execute_process(COMMAND "${objdump}" -p "${binary}" OUTPUT_VARIABLE headers
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "NEEDED +[^\n]+" needed "${headers}")
    list(TRANSFORM needed REPLACE "NEEDED +" "")
    list(FILTER needed EXCLUDE REGEX "^(${of_the_node})\\.so")
    foreach(name IN LISTS needed)
        if(name IN_LIST bundled)
            continue()
        endif()
        string(REGEX REPLACE "[.+]" "[\\0]" pattern "${name}")
        if(NOT loaded MATCHES "\t${pattern} => ([^\n]+) \\(0x")
            message(FATAL_ERROR "${binary} needs ${name}, which is not found. Load the modules or "
                                "the environment that raymill was built with.")
        endif()
        bundle("${name}" "${CMAKE_MATCH_1}")
    endforeach()
endwhile()
