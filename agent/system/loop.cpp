#include "agent/system/loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>
#include <system_error>

#include "io/base/error.h"

namespace sealant::agent {

MaybeError attempt(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Code::out_of_memory, "the system refused the agent memory: lower host_memory");
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again) {
      return Error(Code::internal, error.what());
    }
    return Error(Code::limit_exceeded,
                 "the system refused the agent a thread: raise its limits on processes (`ulimit "
                 "-u`, TasksMax) and on address space (`ulimit -v`)");
  } catch (const std::exception& error) {
    return Error(Code::internal, error.what());
  }
}

Loop::Loop() : epoll_(epoll_create1(EPOLL_CLOEXEC)), wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!epoll_ || !wake_) throw system_error("cannot make the event loop");
  watch(wake_.get(), [this] { run_posted(); });
}

void Loop::control(int operation, int fd, std::uint32_t events) {
  epoll_event event{events, {.fd = fd}};
  if (epoll_ctl(epoll_.get(), operation, fd, &event) != 0) {
    throw system_error("cannot watch a descriptor");
  }
}

void Loop::watch(int fd, Action on_ready) {
  control(EPOLL_CTL_ADD, fd, EPOLLIN);
  watchers_[fd] = std::make_shared<Action>(std::move(on_ready));
}

void Loop::also_when_writable(int fd, bool wanted) {
  control(EPOLL_CTL_MOD, fd, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void Loop::unwatch(int fd) {
  if (watchers_.erase(fd) != 0) control(EPOLL_CTL_DEL, fd, 0);
}

void Loop::post(Action action) {
  const std::scoped_lock lock(mutex_);
  posted_.push_back(std::move(action));
  if (posted_.size() == 1) eventfd_write(wake_.get(), 1);
}

void Loop::run_posted() {
  std::vector<Action> actions;
  {
    const std::scoped_lock lock(mutex_);
    eventfd_t count = 0;
    eventfd_read(wake_.get(), &count);
    actions.swap(posted_);
  }
  for (const Action& action : actions) action();
}

bool Loop::turn(Nanoseconds timeout) {
  std::array<epoll_event, 64> events{};
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(),
                               static_cast<int>((timeout + kMillisecond - 1) / kMillisecond));
  for (int i = 0; i < count; ++i) {
    const int fd = events[i].data.fd;
    const auto found = watchers_.find(fd);
    if (found == watchers_.end()) continue;
    const std::shared_ptr<Action> on_ready = found->second;  // It may unwatch itself.
    (*on_ready)();
  }
  return count > 0;
}

}  // namespace sealant::agent
