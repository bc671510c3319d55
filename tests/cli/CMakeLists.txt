foreach(script doctor examples output)
  sealant_script_test(cli_${script} ${script}_test.sh)
endforeach()
