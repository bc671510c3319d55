foreach(script cut_witness doctor doctor_prove examples output own_files)
  sealant_script_test(cli_${script} ${script}_test.sh)
endforeach()
