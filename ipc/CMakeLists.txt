# The error type and the witness encoding: all that the prover may use of this folder.
sealant_library(sealant_witness
  EXPOSE ipc/error.h ipc/witness
  SOURCES error.cpp)
