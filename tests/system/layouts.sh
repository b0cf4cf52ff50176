#!/bin/sh
# Runs a command among the files of a machine that the tests do not have. Start it under `unshare`.
# Usage: layouts.sh LAYOUT EMPTY-FOLDER STUB COMMAND...
set -eu
layout=$1 own=$2 stub=$3
shift 3

mount -t tmpfs none "$own"
mkdir "$own/dev" "$own/dev/shm" "$own/lib"
for name in null zero random urandom; do
    touch "$own/dev/$name"
    mount --bind "/dev/$name" "$own/dev/$name"
done
ln -s /proc/self/fd "$own/dev/fd"
touch "$own/dev/dxg"

drivers=wsl/drivers/nv_dispi.inf_amd64_0
mkdir -p "$own/lib/$drivers" "$own/lib/wsl/lib" "$own/lib/x86_64-linux-gnu"
[ -d "$stub" ] || cp "$stub" "$own/lib/$drivers/libcuda.so.1.1"
case $layout in
# STUB is not a libcuda, but a folder of all that is to be added to /usr/lib.
given) cp -R "$stub/." "$own/lib/" ;;
# WSL2 itself, and a container to which a plain engine gives all of /usr/lib/wsl.
plain) cp "$stub" "$own/lib/wsl/lib/libcuda.so.1" ;;
# A container under Docker Desktop, or under NVIDIA's toolkit.
toolkit)
    rmdir "$own/lib/wsl/lib"
    cp "$stub" "$own/lib/x86_64-linux-gnu/libcuda.so.1"
    ;;
esac

mount -t overlay none -o "lowerdir=$own/lib:/usr/lib" /usr/lib
mount --rbind "$own/dev" /dev
exec "$@"
