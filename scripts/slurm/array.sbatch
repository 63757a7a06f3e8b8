#!/usr/bin/env bash
# A job array of single GPUs, which needs no MPI. The last task to end writes the manifest.
#
#     sbatch scripts/slurm/array.sbatch job.json out [raymill's options]
#     SHARDS=100 sbatch --array=0-99 scripts/slurm/array.sbatch job.json out
#     SHARDS=100 sbatch --array=7 scripts/slurm/array.sbatch job.json out      # one of them again
#SBATCH --job-name=raymill
#SBATCH --array=0-7
#SBATCH --ntasks=1
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --time=24:00:00
#SBATCH --signal=USR1@120
set -eu

raymill=${RAYMILL:-$(command -v build/raymill || command -v raymill || true)}
if [[ -z $raymill ]]; then
    echo "raymill is neither in build/ nor on the PATH; set RAYMILL to the program." >&2
    exit 2
fi

if [[ -z ${SHARDS:-} && $SLURM_ARRAY_TASK_MIN == 0 && $SLURM_ARRAY_TASK_MAX != [07] ]]; then
    echo "Number the array from 0, without a step, and set SHARDS to its size; the default is 8." >&2
    exit 2
fi

srun --mpi=none --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "$raymill" render "$1" -o "$2" \
    --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-8}" "${@:3}"
