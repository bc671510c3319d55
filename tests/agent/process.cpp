#include "tests/agent/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace sealant::test {
namespace {

std::vector<char*> pointers(Strings& strings) {
  std::vector<char*> all;
  for (std::string& each : strings) all.push_back(each.data());
  all.push_back(nullptr);
  return all;
}

std::string read_all(const std::filesystem::path& path) {
  std::ostringstream all;
  all << std::ifstream(path).rdbuf();
  return all.str();
}

pid_t fork_child() {
  const pid_t pid = fork();
  if (pid < 0) throw std::runtime_error("cannot fork");
  if (pid == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return pid;
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  using namespace std::chrono;
  for (const auto end = steady_clock::now() + minutes(2); steady_clock::now() < end;) {
    if (condition()) return true;
    std::this_thread::sleep_for(milliseconds(5));
  }
  return false;
}

void lower_limit(int resource, std::uint64_t most) {
  const rlimit both{most, most};
  setrlimit(static_cast<__rlimit_resource>(resource), &both);
}

Process::Process(const Launch& launch) : output_(launch.output) {
  Strings arguments = launch.arguments;
  arguments.insert(arguments.begin(),
                   std::filesystem::read_symlink("/proc/self/exe").parent_path() / launch.program);
  Strings variables = launch.variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (!variable.starts_with("SEALANT_") && !variable.starts_with("NOTIFY_SOCKET=") &&
        !variable.starts_with("STATE_DIRECTORY=")) {
      variables.emplace_back(variable);
    }
  }
  const std::vector<char*> argv = pointers(arguments);
  const std::vector<char*> envp = pointers(variables);
  const int output = open(output_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  pid_ = fork_child();
  if (pid_ == 0) {
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (launch.set_up) launch.set_up();
    execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  close(output);
}

Process::Process() : pid_(fork_child()) {
  while (pid_ == 0) pause();
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const {
  if (!status_) kill(pid_, number);
}

std::optional<int> Process::status() {
  int raw = 0;
  if (!status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }
  return status_;
}

int Process::wait() {
  if (!eventually([this] { return status().has_value(); })) {
    throw std::runtime_error("a process did not end. It wrote:\n" + output());
  }
  return *status_;
}

std::string Process::output() const { return read_all(output_); }

std::size_t Process::descriptors() const {
  const std::filesystem::directory_iterator entries("/proc/" + std::to_string(pid_) + "/fd");
  return std::distance(begin(entries), end(entries));
}

std::uint64_t Process::measure(const std::string& name) const {
  const std::string lines = read_all("/proc/" + std::to_string(pid_) + "/status");
  return std::stoull(lines.substr(lines.find("\n" + name + ":") + name.size() + 2));
}

// The C library's wrappers would change every thread.
AsUser::AsUser(uid_t user, gid_t group) {
  if (syscall(SYS_setgroups, 0, nullptr) != 0 || syscall(SYS_setresgid, -1, group, -1) != 0 ||
      syscall(SYS_setresuid, -1, user, -1) != 0) {
    throw std::runtime_error("cannot change user");
  }
}

AsUser::~AsUser() {
  syscall(SYS_setresuid, -1, 0, -1);
  syscall(SYS_setresgid, -1, 0, -1);
  prctl(PR_SET_DUMPABLE, 1);
}

}  // namespace sealant::test
