sealant_script_test("The gateway serves a Go client" run)
# TSan cannot see the locks of a gRPC that was built without it.
if(SEALANT_SANITIZE STREQUAL "thread")
  set_tests_properties("The gateway serves a Go client" PROPERTIES DISABLED TRUE)
endif()
