sealant_script_test("The gateway serves a Go client" run)
