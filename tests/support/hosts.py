"""Several hosts on one machine. Each has its own network, name and mounts, and no route out."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

SUBNET = "10.77.0"


def why_no_namespaces():
    """Returns the reason why this process cannot make hosts, or None if it can."""
    if not shutil.which("ip"):
        return "iproute2 is not installed"
    links = "ip link add br0 type bridge && ip link add port0 type veth peer name eth0"
    trial = subprocess.run(
        ["unshare", "--net", "--uts", "--mount", "sh", "-c", links], capture_output=True, text=True
    )
    return f"namespaces cannot be made: {trial.stderr.strip()}" if trial.returncode else None


class Host:
    """A process that holds a set of namespaces. They go when it and their other processes end."""

    def __init__(self, name):
        self.name = name
        self.holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.holder.stdout.readline()
        self.network = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        assert self.network != os.readlink("/proc/self/ns/net")
        self.shell(f"hostname {name} && ip link set lo up")

    @property
    def enter(self):
        """The start of a command that runs on this host."""
        return ["nsenter", f"--target={self.holder.pid}", "--net", "--uts", "--mount"]

    def shell(self, script):
        subprocess.run([*self.enter, "sh", "-c", script], check=True)

    def hide(self, folder):
        """Mounts an empty, private file system over the folder."""
        self.shell(f"mount -t tmpfs none '{folder}'")

    def unplug(self):
        self.shell("ip link set eth0 down")

    def signal(self, number):
        """Signals the processes that were started on this host."""
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_here = os.readlink(entry / "ns/net") == self.network
                if is_here and int(entry.name) != self.holder.pid:
                    os.kill(int(entry.name), number)

    def close(self):
        for _ in range(3):  # A process may have been forking.
            self.signal(signal.SIGKILL)
            time.sleep(0.01)
        self.holder.communicate()


class Network:
    """Hosts named node0, node1 and so on, which a bridge joins."""

    def __init__(self, count, folder):
        self.switch = Host("switch")
        self.hosts = [Host(f"node{i}") for i in range(count)]
        names = folder / "hosts"
        names.write_text(
            "127.0.0.1 localhost\n" + "".join(f"{SUBNET}.{i + 1} node{i}\n" for i in range(count))
        )
        self.switch.shell("ip link add br0 type bridge && ip link set br0 up")
        for i, host in enumerate(self.hosts):
            self.switch.shell(
                f"ip link add port{i} type veth peer name eth0 netns {host.holder.pid}"
                f" && ip link set port{i} master br0 up"
            )
            host.shell(
                f"ip address add {SUBNET}.{i + 1}/24 dev eth0 && ip link set eth0 up"
                f" && mount --bind '{names}' /etc/hosts"
            )
        self.ssh = folder / "rsh"
        cases = "".join(
            f'{host.name}) shift; exec {" ".join(host.enter)} sh -c "$*" ;;\n'
            for host in self.hosts
        )
        self.ssh.write_text(
            f'#!/bin/sh\n[ "$1" != -x ] || shift\ncase $1 in\n{cases}esac\nexit 1\n'
        )
        self.ssh.chmod(0o755)

    def mpirun(self, hosts=None):
        """The start of a command that runs one Open MPI rank on each host, launched from node0."""
        settings = {
            "plm_rsh_agent": self.ssh,
            "plm_rsh_no_tree_spawn": 1,
            "pml": "ob1",
            "btl": "self,tcp",
            "btl_tcp_if_include": f"{SUBNET}.0/24",
            "oob_tcp_if_include": f"{SUBNET}.0/24",
            "rtc": "^hwloc",  # It maps the topology at one address, which hosts would compete for.
        }
        options = [word for key, value in settings.items() for word in ("--mca", key, value)]
        names = ",".join(host.name for host in hosts or self.hosts)
        launch = ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--host", names]
        return [*self.hosts[0].enter, *launch, *options]

    def hydra(self):
        """The same for MPICH's launcher."""
        names = ",".join(host.name for host in self.hosts)
        launch = ["mpiexec.hydra", "-launcher", "rsh", "-launcher-exec", self.ssh]
        return [*self.hosts[0].enter, *launch, "-hosts", names, "-n", str(len(self.hosts))]

    def close(self):
        for host in [*self.hosts, self.switch]:
            host.close()
