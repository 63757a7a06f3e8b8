#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"

namespace raymill::test {

Words operator+(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Process::Process(const Words& command) {
    Words words = {"env"};
    for (char** variable = environ; *variable != nullptr; ++variable) {
        const std::string_view text = *variable;
        if (text.starts_with("SLURM_") || text.starts_with("SBATCH_") || text.starts_with("PMIX_"))
            words.insert(words.end(), {"-u", std::string(text.substr(0, text.find('=')))});
    }
    words = words + command;
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, (logs_ / "out").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, 2, (logs_ / "err").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    const int error = posix_spawnp(&id_, "env", &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("cannot start " + command[0]);
}

Process::~Process() {
    if (id_ == 0) return;
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
    if (id_ != 0) kill(id_, number);
}

Finished Process::wait() {
    int status = 0;
    waitpid(id_, &status, 0);
    id_ = 0;
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            read_file(logs_ / "out"), read_file(logs_ / "err")};
}

Finished run(const Words& command) { return Process(command).wait(); }

std::string program(const char* name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Words mpi_on_loopback() {
    return {"OMPI_MCA_btl=self,vader", "OMPI_MCA_pml=ob1", "OMPI_MCA_oob_tcp_if_include=lo",
            "OMPI_MCA_odls_base_sigkill_timeout=0"};
}

Words mpirun(int ranks) {
    return mpi_on_loopback() +
           Words{"mpirun", "--allow-run-as-root", "--oversubscribe", "-n", std::to_string(ranks)};
}

}  // namespace raymill::test
