# shellcheck shell=bash
# Prints the variables, sources each SCRIPT, and prints them again. For activation.py.
# Usage: bash activate.sh SCRIPT...
stanforge_scripts=("$@")
set --

/usr/bin/env -0
printf '\0'
for stanforge_script in "${stanforge_scripts[@]}"; do
    # shellcheck source=/dev/null
    . "$stanforge_script" >&2
done
/usr/bin/env -0
