# shellcheck shell=sh
export PATH="/opt/stanforge/env/bin:$PATH" CMDSTAN=/opt/stanforge/env/bin/cmdstan
export LANG=C.UTF-8
