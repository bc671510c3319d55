sealant_test(test_io SOURCES formats_test.cpp reader_test.cpp LIBRARIES sealant_io)
