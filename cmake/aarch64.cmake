# The toolchain of `make test-aarch64`: Debian's cross compiler, qemu-user, and the libraries that
# tools/fetch_arm64.sh has unpacked into the build folder.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

set(arm64_root ${CMAKE_BINARY_DIR}/arm64)
set(PKG_CONFIG_EXECUTABLE env PKG_CONFIG_SYSROOT_DIR=${arm64_root} PKG_CONFIG_PATH=
    PKG_CONFIG_LIBDIR=${arm64_root}/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${arm64_root}/usr/include/aarch64-linux-gnu) # gmp.h
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu -E HELIOX_TEST_EMULATED=1
    -E GCONV_PATH=${arm64_root}/usr/lib/aarch64-linux-gnu/gconv)
