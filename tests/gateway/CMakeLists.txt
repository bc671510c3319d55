sealant_script_test("The gateway serves a Go client" run)
# TSan cannot see the locks of a gRPC that was built without it.
if(SEALANT_SANITIZE STREQUAL "thread")
  set_tests_properties("The gateway serves a Go client" PROPERTIES DISABLED TRUE)
endif()
# Abseil's headers poison an empty Cord, and a protobuf that was built without ASan leaves it so.
if(SEALANT_SANITIZE MATCHES "address")
  set_property(TEST "The gateway serves a Go client" APPEND PROPERTY
    ENVIRONMENT_MODIFICATION "ASAN_OPTIONS=string_append::allow_user_poisoning=0")
endif()
