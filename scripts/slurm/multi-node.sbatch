#!/usr/bin/env bash
# One MPI rank for each GPU of several nodes. The ranks share out the work as they go.
#
#     sbatch scripts/slurm/multi-node.sbatch job.json out [raymill's options]
#
# Options given to sbatch, such as --nodes=16, beat those below. Submit it again to resume.
#SBATCH --job-name=raymill
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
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

# Some versions of Slurm do not pass the cores on from sbatch to srun.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "$raymill" render "$1" -o "$2" "${@:3}"
