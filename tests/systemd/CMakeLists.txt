sealant_script_test("The systemd units pass systemd-analyze" units_test.sh)
sealant_script_test("The agent runs under a real systemd" service_test.sh)
