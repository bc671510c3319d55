# How the project's libraries and tests are declared.

set(sealant_test_seconds 600)
set(sealant_script_seconds 900)
if(SEALANT_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${SEALANT_SANITIZE} -fno-sanitize-recover=all)
  # Under sanitizers GCC takes the value of an empty std::optional for one that is read.
  add_compile_options(-Wno-maybe-uninitialized)
  add_link_options(-fsanitize=${SEALANT_SANITIZE})
  set(sealant_test_seconds 4500)
  set(sealant_script_seconds 4500)
endif()

function(sealant_warnings target)
  set(flags -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
  if(SEALANT_WERROR)
    list(APPEND flags -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>")
endfunction()

# Makes source files or folders, named from the project's root, includable by `target` and by what
# links it, and by nothing else: the root is on no include path, so a forbidden use cannot compile.
function(sealant_expose target)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  foreach(path IN LISTS ARGN)
    cmake_path(GET path PARENT_PATH parent)
    file(MAKE_DIRECTORY ${root}/${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${root}/${path} SYMBOLIC)
  endforeach()
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# sealant_library(NAME EXPOSE paths... SOURCES files... [PUBLIC libraries...] [PRIVATE libraries...])
function(sealant_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXPOSE;SOURCES;PUBLIC;PRIVATE")
  add_library(${name} STATIC ${arg_SOURCES})
  sealant_expose(${name} ${arg_EXPOSE})
  sealant_warnings(${name})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# sealant_test(NAME SOURCES files... LIBRARIES libraries... [PREFIX text]): a Catch2 program.
function(sealant_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PREFIX" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} sealant_test_support Catch2::Catch2WithMain)
  # Assertions are slow to optimise and gain nothing from it.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  catch_discover_tests(${name} DISCOVERY_MODE PRE_TEST TEST_PREFIX "${arg_PREFIX}"
    PROPERTIES TIMEOUT ${sealant_test_seconds})
endfunction()

# sealant_script_test(NAME SCRIPT): a bash test, given the folder of the programs. Status 77 skips.
function(sealant_script_test name script)
  add_test(NAME ${name}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${sealant_script_seconds})
endfunction()
