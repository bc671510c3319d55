# Needs no arithmetic, so that clients can link it too.
sealant_library(sealant_filecoin_facts
  EXPOSE prover/filecoin/facts.h prover/filecoin/parameter_files.inc
  SOURCES facts.cpp
  PUBLIC sealant_witness)
