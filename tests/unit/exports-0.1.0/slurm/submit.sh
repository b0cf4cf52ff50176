#!/bin/sh
# Compiles the model, runs each chain in a task of its own, and summarises them.
# Usage: submit.sh [CHAINS] [SBATCH OPTION...]
# CHAINS is as for --array, such as 3 or 2,4. A chain that has finished is not run again.
set -eu
cd "$(dirname "$0")"

export STANFORGE_CHAINS=4
export STANFORGE_TARGET=nvidia

array=1-$STANFORGE_CHAINS
case ${1-} in
[0-9]*) array=$1 && shift ;;
esac

# submit STEP SBATCH-OPTION... prints the job's id.
submit() {
    step=$1 && shift
    job=$(sbatch --parsable --export=ALL --job-name="stan-$step" --output="logs/$step.log" \
        --time=1:00:00 --mem=4G "$@" task.sh "$step") || return
    echo "${job%%;*}"
}

mkdir -p logs
compile=$(submit compile "$@")
chains=$(submit chain --output='logs/chain-%a.log' --time=12:00:00 --gres=gpu:1 "$@" \
    --array="$array" --dependency="afterok:$compile" --kill-on-invalid-dep=yes) || {
    scancel "$compile"
    exit 1
}
summary=$(submit summary "$@" --dependency="afterany:$chains")
echo "Submitted jobs $compile, $chains and $summary. The result will be in logs/summary.log."
