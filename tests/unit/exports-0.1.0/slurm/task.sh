#!/bin/sh
# One step of job.py, inside the environment. submit.sh gives this to sbatch.
set -eu

# STANFORGE may be a command of several words, such as: apptainer run --nv stanforge.sif
set -f
# shellcheck disable=SC2086
exec ${STANFORGE:-stanforge} run --target "$STANFORGE_TARGET" -- \
    python job.py "$1" "$STANFORGE_CHAINS" "${SLURM_ARRAY_TASK_ID:-0}"
