sealant_library(sealant_doctor
  EXPOSE tools/doctor
  SOURCES diagnosis.cpp kernel.cpp machine.cpp
  PUBLIC sealant_ipc sealant_prover
  PRIVATE sealant_cuda sealant_io sealant_version)
