sealant_library(sealant_cuda EXPOSE cuda SOURCES absent.cpp PUBLIC sealant_prover)
