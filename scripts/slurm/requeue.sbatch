#!/usr/bin/env bash
# A job that outlasts the time limit: two minutes before that, it stops and goes back into the queue.
#
#     sbatch scripts/slurm/requeue.sbatch job.json out [raymill's options]
#
# It also goes back after a failure, if that run got further than the one before: it recorded frames,
# or a new frame on which the GPU faulted.
#SBATCH --job-name=raymill
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

raymill=${RAYMILL:-$(command -v build/raymill || command -v raymill || true)}
if [[ -z $raymill ]]; then
    echo "raymill is neither in build/ nor on the PATH; set RAYMILL to the program." >&2
    exit 2
fi

progress() {
    "$raymill" status "$2" --json 2>/dev/null | grep -E '"(done|failed)": [1-9]|"suspect_ids": "[0-9]'
}

before=$(progress "$@")
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" "$raymill" render "$1" -o "$2" "${@:3}"
code=$?
case $code in
    0 | 2 | 3) exit "$code" ;;
    75) ;;
    *) [[ $(progress "$@") != "$before" ]] || exit "$code" ;;
esac
scontrol requeue "$SLURM_JOB_ID"
