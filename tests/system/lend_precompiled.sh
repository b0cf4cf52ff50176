#!/bin/sh
# Makes a bundle start its longest step with the precompiled headers that are mounted on /mnt.
# The step still runs, and takes them only if the flags and Stan's files are the same.
# Usage: lend_precompiled.sh BUNDLE
set -eu
script=$1/recipe/toolchain/install.sh
# shellcheck disable=SC2016
sed -i '/^step "Precompiling/a cp -R /mnt "$prefix/precompiled"' "$script"
grep -q '^cp -R /mnt' "$script"
