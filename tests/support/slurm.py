"""A real Slurm for the tests, whose nodes each claim 64 cores and 8 GPUs."""

import contextlib
import getpass
import os
import re
import secrets
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from runs import LOOPBACK_MPI, run, wait_until

CONFIGURATION = """ClusterName=test
SlurmctldHost={controller}
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
TmpFS={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
KillWait=1
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
LaunchParameters=use_interactive_step
GresTypes=gpu
{nodes} CPUs=64 Gres=gpu:8
PartitionName=all Nodes=ALL Default=YES
"""


def why_no_slurm(on_loopback=True):
    """Returns the reason why Slurm cannot be run, or None if it can."""
    if not all(Path("/usr/sbin", name).exists() for name in ("slurmctld", "slurmd", "munged")):
        return "Slurm is not installed"
    # The daemons listen on the address of the host's name.
    address = run("getent", "--service=files", "ahostsv4", socket.gethostname()).stdout
    if on_loopback and not address.startswith("127."):
        return "this host's name is not a loopback address"
    return None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Slurm:
    """A cluster of this machine alone, on loopback, or of the hosts of a hosts.Network."""

    def __init__(self, folder, network=None):
        self.folder = folder
        name = socket.gethostname().split(".")[0]
        controller = f"{name}(127.0.0.1)"
        nodes = f"NodeName=node0 NodeHostname={name} NodeAddr=127.0.0.1"
        entries = [[]]
        if network:
            controller, nodes = "node0", f"NodeName=node[0-{len(network.hosts) - 1}]"
            entries = [host.enter for host in network.hosts]
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(
                controller=controller,
                nodes=nodes,
                folder=folder,
                user=getpass.getuser(),
                controller_port=free_port(),
                node_port=free_port(),
            )
        )
        for i in range(8):
            (folder / f"gpu{i}").symlink_to(os.devnull)
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-7]\n")
        (folder / "munge.key").write_bytes(secrets.token_bytes(64))
        (folder / "munge.key").chmod(0o400)
        for name in ("state", "spool", "logs"):
            (folder / name).mkdir()
        for host in network.hosts if network else []:
            host.hide(folder / "spool")

        settings = ["env", f"SLURM_CONF={folder}/slurm.conf", *([] if network else LOOPBACK_MPI)]
        self.prefix = [*entries[0], *settings]
        self.daemons = []
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.start("/usr/sbin/munged", "-F", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        self.start(*self.prefix, "/usr/sbin/slurmctld", "-D", "-c")
        for i, enter in enumerate(entries):
            self.start(*enter, *settings, "/usr/sbin/slurmd", "-D", "-N", f"node{i}")
        wait_until(lambda: self.run("sinfo", "--noheader", "--format=%t.").stdout == "idle.\n")

    def start(self, *command):
        with (self.folder / "daemons.log").open("a") as log:
            self.daemons.append(subprocess.Popen(command, stdout=log, stderr=log))

    def run(self, *command, **options):
        return run(*self.prefix, *command, **options)

    def sbatch(self):
        """The start of a command that submits a job, and prints its id."""
        return ["sbatch", "--parsable", f"--output={self.folder}/logs/%A-%a"]

    def finish(self, job):
        """Waits for all jobs. Returns the highest exit code of this job's tasks, and their logs."""
        wait_until(lambda: self.run("squeue", "--noheader").stdout == "")
        report = self.run("scontrol", "show", "job", job).stdout
        code = max(int(code) for code in re.findall(r" ExitCode=(\d+)", report))
        logs = "".join(log.read_text() for log in (self.folder / "logs").glob(f"{job}-*"))
        return subprocess.CompletedProcess(job, code, "", logs)

    def submit(self, *arguments):
        submitted = self.run(*self.sbatch(), *arguments)
        assert submitted.returncode == 0, submitted.stderr
        return submitted.stdout.strip()

    def batch(self, *arguments):
        return self.finish(self.submit(*arguments))

    def cancel_jobs(self):
        """Ends what a failed test has left, so that it fails no other."""
        self.run("scancel", "--partition=all")
        for _ in range(100):
            if not self.run("squeue", "--noheader").stdout:
                break
            time.sleep(0.1)

    def close(self):
        self.cancel_jobs()
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()


@contextlib.contextmanager
def running_slurm(network=None):
    if reason := why_no_slurm(on_loopback=network is None):
        pytest.skip(reason)
    # A socket's path may be no longer than 107 bytes.
    with tempfile.TemporaryDirectory() as folder:
        cluster = Slurm(Path(folder), network)
        try:
            yield cluster
        finally:
            cluster.close()
