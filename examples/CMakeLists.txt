add_library(digits_data STATIC digits/csv.c digits/data.c)
target_include_directories(digits_data PUBLIC .)
target_link_libraries(digits_data PUBLIC m)

# Like any user's program, it sees only the library's public headers.
add_executable(digits digits/main.c digits/circuit.c digits/client.c digits/report.c digits/server.c)
target_include_directories(digits PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(digits PRIVATE digits_data $<LINK_ONLY:heliox_static>)

add_executable(first_circuit first_circuit.c)
target_include_directories(first_circuit PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(first_circuit PRIVATE $<LINK_ONLY:heliox_static>)

add_executable(extension extension.c)
target_include_directories(extension PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(extension PRIVATE $<LINK_ONLY:heliox_static>)

if(HELIOX_TESTS)
  add_test(NAME examples/extension
           COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_C_COMPILER}
                   -DLIBDIR=${CMAKE_INSTALL_LIBDIR} -DSANITIZE=${HELIOX_SANITIZE}
                   -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/extension.c
                   -P ${PROJECT_SOURCE_DIR}/tests/examples/installed.cmake)
  add_test(NAME examples/first_circuit COMMAND first_circuit)
  target_sources(examples_digits PRIVATE ${PROJECT_SOURCE_DIR}/tests/cli/program.c)
  target_compile_definitions(examples_digits PRIVATE COMMAND_PATH="$<TARGET_FILE:digits>"
                                                     ROOT="${PROJECT_SOURCE_DIR}")
  target_link_libraries(examples_digits PRIVATE digits_data)
  add_dependencies(examples_digits digits)
endif()
