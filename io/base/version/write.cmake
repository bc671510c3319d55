# Runs in every build, and rewrites OUTPUT only when what it says has changed.
set(COMMIT unknown)
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git --no-optional-locks describe --always --dirty --exclude=*
    WORKING_DIRECTORY ${SOURCE} RESULT_VARIABLE failed ERROR_QUIET
    OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT failed)
    set(COMMIT ${described})
  endif()
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/version.cpp.in ${OUTPUT} @ONLY)
