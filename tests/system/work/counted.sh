#!/bin/sh
# Usage: counted.sh LOG COMMAND...
export STANFORGE_LAUNCH_LOG="$1" LD_PRELOAD="$CMDSTAN/../../lib/stanforge/log-launches.so"
shift
exec "$@"
