sealant_script_test("./run sets up a machine that has no toolchain" set_up_test.sh)
