#!/bin/sh
# Stands in for the CPU's build: the OpenCL build beside it, running only Stan's own code.
STANFORGE_FUSE=0 STANFORGE_HOST_LIMIT='' exec "${0%/*}/../opencl/generated" "$@"
