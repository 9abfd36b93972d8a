# The toolchains that `./dev toolchain` tests with. That script reads this file.
# shellcheck disable=SC2034,SC2154  # It shares variables with that script.

# use_compiler FOLDER PREFIX FLAGS...: makes CC and CXX run PREFIXgcc and PREFIXg++ with the flags.
# The tests that compile a project of their own then use them too.
use_compiler() {
  local name
  for name in gcc g++; do
    printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' "$2$name" "${@:3}")" >"$1/$name"
    chmod +x "$1/$name"
  done
  export CC=$1/gcc CXX=$1/g++
}

# use_ubuntu RELEASE GCC FMT GOOGLETEST: takes those versions from conda-forge, and Ubuntu's default
# flags. The other libraries are Debian's.
use_ubuntu() {
  local tools=$PWD/build/tools/ubuntu-$1 debian=/usr/lib/x86_64-linux-gnu
  local glibc=$tools/x86_64-conda-linux-gnu/sysroot/lib64
  [[ -d $glibc ]] || micromamba create -q -y -p "$tools" -c conda-forge \
    "gxx_impl_linux-64=$2" sysroot_linux-64=2.39 "fmt=$3" "gtest=$4" "gmock=$4"
  # Without -Wno-cpp, glibc warns that it does not fortify the tests, which are not optimized.
  local flags=(-isystem "$tools/include" -fstack-protector-strong -fstack-clash-protection -fcf-protection
    -Wno-cpp '-Wl,--as-needed,-z,relro,--allow-shlib-undefined')
  if [[ $1 == 22.04 ]]; then
    # It has glibc 2.35. Debian's 2.36 is nearer than conda-forge's 2.34, which lacks _dl_find_object.
    flags+=(-D_FORTIFY_SOURCE=2 --sysroot=/ "-B$debian")
  else
    flags+=(-D_FORTIFY_SOURCE=3 -idirafter /usr/include "-L$glibc" "-L$debian"
      "-Wl,--dynamic-linker=$glibc/ld-linux-x86-64.so.2,-rpath=$glibc:$tools/lib:$debian")
  fi
  # Debian 12's rosidl leaves this out of the headers that it generates.
  [[ $1 != 26.04 ]] || flags+=(-include stdint.h)
  use_compiler "$tools" "$tools/bin/x86_64-conda-linux-gnu-" "${flags[@]}" -idirafter /usr/include/x86_64-linux-gnu
  export fmt_ROOT=$tools GTest_ROOT=$tools
}

# Debian's cross compiler, and its libraries for arm64.
use_aarch64() {
  install g++-aarch64-linux-gnu mmdebstrap qemu-user-static
  local root=$PWD/build/tools/aarch64 link
  if [[ ! -d $root ]]; then
    rm -rf "$root.part"
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include="libstdc++-12-dev $(
      printf '%s\n' "${common_packages[@]}" "${in_place_of_ros[@]}" "${test_packages[@]}" |
        grep -E 'dev$|rosidl|cyclone|interface' | xargs)" bookworm "$root.part"
    # qemu-user would open these in place of the real ones.
    rm -rf "$root.part"/{dev,etc,proc,sys,tmp,var}
    mv "$root.part" "$root"
    find "$root" -lname '/*' | while read -r link; do ln -sfnr "$root$(readlink "$link")" "$link"; done
    sed -i "s|\"/usr|\"$root/usr|g" "$root"/usr/lib/aarch64-linux-gnu/cmake/fast*/*.cmake
  fi
  export QEMU_LD_PREFIX=$root CMAKE_TOOLCHAIN_FILE=$PWD/tests/aarch64.cmake
  # The tests start programs of their own, so the kernel must know to give those to qemu-user.
  # Linux 6.7 and later can be told so for one namespace.
  runner=(unshare --map-root-user --mount bash -ec 'cd /proc/sys/fs
    mount -t binfmt_misc none binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >binfmt_misc/register
    cd - >/dev/null
    exec "$@"' -)
}

# run_with_toolchain NAME [CTEST ARGS]
run_with_toolchain() (
  case $1 in
    ubuntu-22.04) use_ubuntu 22.04 11.4 8.1 1.11 ;;
    ubuntu-24.04) use_ubuntu 24.04 13.3 9.1 1.14 ;;
    ubuntu-26.04) use_ubuntu 26.04 15.2 11.2 1.17 ;;
    aarch64) use_aarch64 ;;
    *) usage >&2 && exit 2 ;;
  esac
  run_tests "${@:2}"
)
