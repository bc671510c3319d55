#!/usr/bin/env bash
echo "SKIPPED: this build has no CUDA code. SEALANT_CUDA=ON adds it."
exit 77
