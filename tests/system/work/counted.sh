#!/bin/sh
# Usage: counted.sh LOG COMMAND...
export STANFORGE_LAUNCH_LOG="$1" LD_PRELOAD="$CMDSTAN/../../lib/stanforge/log-launches.so"
# A few thousand rows are quick, and by default might stay on the CPU.
export STANFORGE_HOST_LIMIT="${STANFORGE_HOST_LIMIT-2048}"
shift
exec "$@"
