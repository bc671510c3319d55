# The toolchain and libraries that ./run installs.
name: sealant
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - pkg-config
  - libblst=0.3.16
  - catch2=3.16
  - tbb-devel=2023.1
