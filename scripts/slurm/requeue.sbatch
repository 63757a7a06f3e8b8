#!/usr/bin/env bash
# A job that outlasts the time limit: two minutes before that, it stops and goes back into the queue.
#
#     sbatch scripts/slurm/requeue.sbatch job.json out [raymill's options]
#
# It also goes back after a failure, such as a GPU's, as long as that run changed the counts of frames.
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

raymill=${RAYMILL:-build/raymill}
counts() { "$raymill" status "$2" 2>/dev/null | grep -E -o '[0-9]+ done, [0-9]+ failed'; }

before=$(counts "$@")
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" "$raymill" render "$1" -o "$2" "${@:3}"
code=$?
case $code in
    0 | 2 | 3) exit "$code" ;;
    75) ;;
    *) [[ $(counts "$@") != "$before" ]] || exit "$code" ;;
esac
scontrol requeue "$SLURM_JOB_ID"
