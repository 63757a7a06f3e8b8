"""Whatever starts raymill, and whatever it inherits, each frame is rendered once."""

import os
import pty
import shutil
import subprocess
import threading

import pytest
from conftest import BUILD
from hosts import why_no_namespaces
from runs import AssetJob, finish, hydra, line, mpirun, require, run, start
from slurm import running_slurm

NO_PMI = ["srun", "--overlap", "--mpi=none"]
PMIX = ["srun", "--overlap", "--mpi=pmix"]
HIDE_ANCESTORS = ["unshare", "--pid", "--fork", "--mount-proc"]


@pytest.fixture(scope="module")
def cluster():
    with running_slurm() as running:
        yield running


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.cancel_jobs()


@pytest.fixture
def job(tmp_path):
    return AssetJob(tmp_path)


def in_terminal(slurm, launcher, typed=""):
    """Runs the launcher in a terminal, and types a line into it."""
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    process = start("setsid", "--wait", "--ctty", *slurm.prefix, *launcher, **streams)
    os.close(terminal)
    screen = []

    def watch():
        with os.fdopen(keyboard, "rb", buffering=0) as output:
            try:
                while text := output.read(4096):
                    if typed and b"ready>" not in b"".join(screen) and b"ready>" in text:
                        os.write(keyboard, f"{typed}; exit\n".encode())
                    screen.append(text)
            except OSError:  # The terminal has closed.
                pass

    watcher = threading.Thread(target=watch)
    watcher.start()
    code = finish(process).returncode
    watcher.join()
    return subprocess.CompletedProcess(launcher, code, "", b"".join(screen).decode())


def directly(*launcher):
    return lambda slurm, command: slurm.run(*launcher, *command)


def in_batch(*launcher):
    return lambda slurm, command: slurm.batch("-n4", f"--wrap={line(*launcher, *command)}")


def typed_into(shell, *launcher):
    bash = ["env", "PS1=ready>", "bash", "--norc", "--noprofile"]
    return lambda slurm, command: in_terminal(slurm, [*shell, *bash], line(*launcher, *command))


def submitted_from(outer, *launcher):
    def launch(slurm, command):
        submit = line(*slurm.sbatch(), "-n4", f"--wrap={line(*launcher, *command)}")
        first_task = '[ "${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}" != 0 ] || '
        return slurm.finish(slurm.run(*outer, "sh", "-c", first_task + submit).stdout.strip())

    return launch


# Each case has a way to launch a command, and the number of processes that then render.
CASES = {
    "no launcher": (directly(), 1),
    "mpirun": (directly(*mpirun(3)), 3),
    "hydra": (directly(*hydra(4)), 4),
    "srun": (directly(*NO_PMI, "-n4"), 4),
    "srun with PMIx": (directly(*PMIX, "-n3"), 3),
    "srun with PMI-2": (directly("srun", "--mpi=pmi2", "-n4"), 4),
    "a batch script": (in_batch(), 1),
    "mpirun in a batch script": (in_batch(*mpirun(2)), 2),
    "hydra in a batch script": (in_batch(*hydra(2)), 2),
    "srun under mpirun": (in_batch(*mpirun(1), *NO_PMI, "-n4"), 4),
    "srun under srun with PMIx": (in_batch(*PMIX, "-n1", *NO_PMI, "-n4"), 4),
    "the shell of srun --pty": (typed_into([*NO_PMI, "-n4", "--pty"]), 1),
    "srun from the shell of srun --pty": (typed_into([*NO_PMI, "-n4", "--pty"], *NO_PMI, "-n4"), 4),
    "mpirun from the shell of srun --pty": (typed_into([*NO_PMI, "-n4", "--pty"], *mpirun(2)), 2),
    "srun --pty itself": (
        lambda slurm, command: in_terminal(slurm, [*NO_PMI, "-n4", "--pty", *command]),
        4,
    ),
    "a batch job submitted from a step": (submitted_from([*NO_PMI, "-n4"]), 1),
    "a batch job submitted from a step with PMIx": (submitted_from([*PMIX, "-n4"]), 1),
    "a batch job submitted from mpirun": (submitted_from(mpirun(2)), 1),
    "srun in a batch job submitted from a step": (submitted_from([*PMIX, "-n2"], *NO_PMI), 4),
}

IN_CONTAINER = {
    "srun": (directly(*NO_PMI, "-n4"), 4),
    "a batch job submitted from a step": (submitted_from([*PMIX, "-n4"]), 1),
    "srun from a shell": (typed_into([*NO_PMI, "-n4", "--pty"], *NO_PMI, "-n4"), 4),
}


def check_case(job, result, processes):
    job.check_each_frame_once(result)
    assert {record["worker"]["rank"] for record in job.records()} == set(range(processes))


@pytest.mark.parametrize("case", CASES)
def test_each_frame_is_rendered_once(slurm, job, case):
    if "hydra" in case:
        require("mpiexec.hydra")
    launch, processes = CASES[case]
    check_case(job, launch(slurm, job.render()), processes)


@pytest.mark.parametrize("case", IN_CONTAINER)
def test_each_frame_is_rendered_once_where_the_launcher_is_not_visible(slurm, job, case):
    if reason := why_no_namespaces():
        pytest.skip(reason)
    launch, processes = IN_CONTAINER[case]
    check_case(job, launch(slurm, [*HIDE_ANCESTORS, *job.render()]), processes)


@pytest.mark.parametrize(("launcher", "processes"), [([], 1), ([*NO_PMI, "-n4"], 4)])
def test_each_frame_is_rendered_once_from_the_shell_of_salloc(slurm, job, launcher, processes):
    shell = job.folder / "shell"
    shell.write_text("#!/bin/sh\nPS1='ready>' exec bash --norc --noprofile\n")
    shell.chmod(0o755)
    salloc = ["env", f"SHELL={shell}", "salloc", "-n4"]
    check_case(job, in_terminal(slurm, salloc, line(*launcher, *job.render())), processes)


@pytest.mark.parametrize(
    ("launcher", "is_connected"),
    [(hydra(3), True), ([*PMIX, "-n3"], False), (mpirun(3), False)],
    ids=["hydra", "srun with PMIx", "Open MPI's mpirun"],
)
def test_a_build_with_mpich_renders_each_frame_once(slurm, job, launcher, is_connected):
    require("raymill_mpich", "mpiexec.hydra")
    result = slurm.run(*launcher, *job.render(program="raymill_mpich"))
    check_case(job, result, 3)
    assert ("on 3 ranks" in result.stderr) == is_connected
    assert ("each renders a fixed part" in result.stderr) != is_connected


def test_a_script_under_srun_pty_is_refused_until_the_launcher_is_named(slurm, job):
    def under_pty(*options):
        script = line(*job.render(*options)) + "; exit $?"
        return in_terminal(slurm, [*NO_PMI, "-n2", "--pty", "sh", "-c", script])

    refused = under_pty("--timeout", "1")
    assert refused.returncode == 2
    assert "add --launcher slurm" in refused.stderr
    shutil.rmtree(job.out)  # The other task has found itself alone, and rendered everything.
    check_case(job, under_pty("--launcher", "slurm"), 2)


def test_launcher_none_renders_the_whole_job_in_one_task_of_a_step(slurm, job):
    def in_first_task(*options):
        script = '[ "$SLURM_PROCID" != 0 ] || ' + line(*job.render(*options))
        return slurm.run(*NO_PMI, "-n4", "sh", "-c", script)

    assert "add --launcher none" in in_first_task().stderr
    check_case(job, in_first_task("--launcher", "none"), 1)


def test_launcher_slurm_keeps_mpi_from_starting(slurm, job):
    broken_mpi = ["env", "OMPI_MCA_pml=none"]
    check_case(job, slurm.run(*PMIX, "-n2", *broken_mpi, *job.render("--launcher", "slurm")), 2)


def test_a_launcher_that_is_named_wrongly_is_refused(job):
    require("mpiexec.hydra")
    outside = run(*job.render("--launcher", "slurm"))
    assert (outside.returncode, "not a task of srun" in outside.stderr) == (2, True)
    foreign = run(*hydra(2), *job.render("--launcher", "mpi"))
    assert (foreign.returncode, "connects only 1" in foreign.stderr) == (2, True)
    assert not job.out.exists()
    check_case(job, run(*mpirun(2), *job.render("--launcher", "mpi")), 2)


def test_mpirun_in_each_task_of_srun_is_refused(slurm, job):
    # On a cluster, mpirun knows its own node by name and starts that node's ranks itself.
    on_own_node = ["env", "OMPI_MCA_ras=^slurm", "OMPI_MCA_plm=^slurm"]
    result = slurm.run(*NO_PMI, "-n2", *on_own_node, *mpirun(1), *job.render())
    assert (result.returncode, "several copies of mpirun" in result.stderr) == (2, True)


@pytest.mark.parametrize("launcher", [mpirun(2), [*PMIX, "-n2"]], ids=["mpirun", "srun"])
def test_only_render_and_devices_start_mpi(slurm, job, launcher):
    program = BUILD / "raymill"
    script = [
        f'[ "$PMIX_RANK" != 1 ] || {program} --version',
        line(program, "plan", job.file, "--summary"),
        line(*job.render()),
        line(*job.command("status")),
        line(*job.command("merge")),
        line(*job.command("report")),
    ]
    result = slurm.run(*launcher, "sh", "-ec", "\n".join(script))
    job.check_each_frame_once(result)
    for text in ("MPI: ", '"variants"', "48 done"):
        assert result.stdout.count(text) == 1
    assert "task 1 leaves status to task 0" in result.stderr


RANK = "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}}"
LAUNCHERS = {
    "mpirun": mpirun(2),
    "hydra": hydra(2),
    "srun": [*NO_PMI, "-n2"],
    "pmix": [*PMIX, "-n2"],
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize(
    "own",
    [f"--shard {RANK}/2", f"--frames $(({RANK}*24))-$(({RANK}*24+23))"],
    ids=["shard", "frames"],
)
def test_processes_that_each_name_their_own_frames_render_all_of_them(slurm, job, launcher, own):
    if launcher == "hydra":
        require("mpiexec.hydra")
    result = slurm.run(*LAUNCHERS[launcher], "sh", "-c", f"{line(*job.render())} {own}")
    job.check_each_frame_once(result)
    assert list(job.out.glob(".*")) == []


def test_tasks_that_name_one_shard_share_it(slurm, job):
    for shard in ("0/2", "1/2"):
        result = slurm.run(*NO_PMI, "-n2", *job.render("--shard", shard))
    check_case(job, result, 2)


def test_under_a_foreign_hydra_each_process_may_have_a_folder_of_its_own(job):
    require("mpiexec.hydra")
    script = line(*job.render("--timeout", "3")).replace(str(job.out), f"{job.out}$PMI_RANK")
    assert run(*hydra(2), "sh", "-c", script).returncode == 0
    for rank in "01":
        assert len(job.records(job.out.with_name(f"out{rank}"))) == job.frames


def test_ranks_with_different_jobs_are_refused(job):
    script = line(*job.render()) + " --set seed=$OMPI_COMM_WORLD_RANK"
    result = run(*mpirun(2), "sh", "-c", script)
    assert result.returncode == 2
    assert "the job differs from that of rank 0: seed" in result.stderr
    assert not job.out.exists()
