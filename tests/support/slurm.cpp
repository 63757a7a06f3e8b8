#include "support/slurm.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "base/text.h"
#include "cluster/launcher.h"
#include "support/check.h"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;

int free_port() {
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof(address);
    REQUIRE(bind(listener, reinterpret_cast<sockaddr*>(&address), size) == 0);
    getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
    close(listener);
    return ntohs(address.sin_port);
}

constexpr const char* kConfiguration = R"(ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}state
SlurmdSpoolDir={folder}spool
SlurmctldPidFile={folder}slurmctld.pid
SlurmdPidFile={folder}slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=64 Gres=gpu:8
PartitionName=all Nodes=node Default=YES
)";

}  // namespace

bool has_slurm() {
    const hostent* host = gethostbyname(host_name().c_str());
    return fs::exists("/usr/sbin/slurmctld") && fs::exists("/usr/sbin/slurmd") &&
           fs::exists("/usr/sbin/munged") && host != nullptr && host->h_addr_list[0][0] == 127;
}

Slurm::Slurm() {
    const std::string folder = folder_ / "";
    const std::string host = host_name().substr(0, host_name().find('.'));
    folder_.write(
        "slurm.conf",
        fmt::format(kConfiguration, fmt::arg("host", host), fmt::arg("folder", folder),
                    fmt::arg("user", getpwuid(geteuid())->pw_name),
                    fmt::arg("controller_port", free_port()), fmt::arg("node_port", free_port())));
    for (int i = 0; i < 8; ++i) fs::create_symlink("/dev/null", folder + "gpu" + std::to_string(i));
    folder_.write("gres.conf", "Name=gpu File=" + folder + "gpu[0-7]\n");
    std::string key;
    for (std::random_device random; key.size() < 64;) key += std::to_string(random());
    fs::permissions(folder_.write("munge.key", key), fs::perms::owner_read);
    for (const char* name : {"state", "spool", "logs"}) fs::create_directory(folder_ / name);

    daemons_.emplace_front(
        Words{"/usr/sbin/munged", "--foreground", "--force", "--socket=" + folder + "munge.socket",
              "--key-file=" + folder + "munge.key", "--pid-file=" + folder + "munge.pid",
              "--seed-file=" + folder + "munge.seed"});
    await({"munge", "--no-input", "--socket=" + folder + "munge.socket"}, "MUNGE:");
    daemons_.emplace_front(command({"/usr/sbin/slurmctld", "-D", "-c"}));
    daemons_.emplace_front(command({"/usr/sbin/slurmd", "-D", "-N", "node"}));
    await({"sinfo", "--noheader", "--format=%t."}, "idle.");
}

Slurm::~Slurm() {
    run(command({"scancel", "--partition=all"}));
    for (int tries = 0; tries < 100 && !run(command({"squeue", "--noheader"})).out.empty(); ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    for (Process& daemon : daemons_) {
        daemon.signal(SIGTERM);
        daemon.wait();
    }
}

Words Slurm::command(const Words& words) const {
    return mpi_on_loopback() + Words{"SLURM_CONF=" + (folder_ / "slurm.conf").string()} + words;
}

std::string Slurm::submit(const Words& arguments) const {
    const Finished finished =
        run(command(Words{"sbatch", "--parsable", "--output=" + (folder_ / "logs/%A-%a").string()} +
                    arguments));
    REQUIRE_MESSAGE(finished.code == 0, finished.err);
    return std::string(trim(finished.out));
}

Finished Slurm::batch(const Words& arguments) const {
    const std::string id = submit(arguments);
    await({"squeue", "--noheader"}, "");
    Finished finished;
    const std::string report = run(command({"scontrol", "show", "job", id})).out;
    for (std::size_t at = 0; (at = report.find(" ExitCode=", at + 1)) != std::string::npos;)
        finished.code = std::max(finished.code, std::stoi(report.substr(at + 10)));
    for (const auto& log : files_below(folder_ / "logs")) {
        if (log.first.starts_with(id + '-')) finished.err += log.second;
    }
    return finished;
}

void Slurm::await(const Words& words, const std::string& part) const {
    for (int tries = 0;; ++tries) {
        const Finished finished = run(command(words));
        if (finished.code == 0 && (part.empty() ? finished.out.empty() : finished.out == has(part)))
            return;
        REQUIRE_MESSAGE(tries < 1200, words[0], " never said ", part, ": ", finished.out,
                        finished.err);
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
}

}  // namespace raymill::test
