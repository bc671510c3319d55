#include "agent/policy/memory_plan.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "io/base/arithmetic.h"

namespace sealant::agent {
namespace {

/// What is left of the budget, and of its shared part.
struct Purse {
  std::uint64_t budget;
  std::uint64_t shared;

  [[nodiscard]] std::uint64_t left() const { return std::min(budget, shared); }

  std::uint64_t take(std::uint64_t wanted) {
    const std::uint64_t taken = std::min(wanted, left());
    shared -= taken;
    return take_on_top(taken);
  }
  std::uint64_t take_on_top(std::uint64_t wanted) {
    const std::uint64_t taken = std::min(wanted, budget);
    budget -= taken;
    return taken;
  }
};

class Planner {
 public:
  explicit Planner(const MemoryWishes& wishes)
      : wishes_(wishes),
        due_{wishes.budget_bytes, wishes.shared_bytes},
        free_(due_),
        files_(wishes.files.size()),
        users_(wishes.users.size()) {
    plan_.files.resize(files_.size());
    plan_.users.resize(users_.size(), UserStep::none);
    // Those that are wanted come first, by rank. Idle files follow, the latest used first.
    std::iota(files_.begin(), files_.end(), 0);
    std::ranges::sort(files_, {}, [&](std::size_t i) {
      const FileWish& file = wishes.files[i];
      return std::tuple(!file.demand, file.demand, kNever - file.last_used);
    });
    std::iota(users_.begin(), users_.end(), 0);
    std::ranges::sort(users_, {}, [&](std::size_t i) { return wishes.users[i].demand; });
  }

  MemoryPlan plan() && {
    count_what_is_held();
    share_out();
    let_pool_grow();
    load_users();
    let_files_grow();
    return std::move(plan_);
  }

 private:
  void count_what_is_held() {
    free_.take(wishes_.leaving_bytes + wishes_.pool_bytes);
    for (const FileWish& file : wishes_.files) {
      file.preloaded ? free_.take_on_top(file.held_bytes) : free_.take(file.held_bytes);
    }
    for (const UserWish& user : wishes_.users) {
      if (user.state == LoadState::absent) continue;
      free_.take(user.bytes);
      if (!user.background) vanilla_held_ += user.bytes;
    }
  }

  /// In the order in which claims on the budget count.
  void share_out() {
    const std::uint64_t in_use = due_.take(std::min(wishes_.pool_bytes, wishes_.pool_needed_bytes));
    give([](const FileWish& file) { return file.kept ? file.bytes : 0; });
    const std::uint64_t ring = due_.take(wishes_.ring_bytes);
    plan_.pool_most_bytes = in_use + less(due_.left(), wishes_.vanilla_bytes);
    plan_.pool_limit_bytes = in_use + due_.take(less(wishes_.pool_needed_bytes, in_use));
    due_.take(std::max(wishes_.vanilla_bytes, vanilla_held_ + first_of_each_class()));

    serve_background(true);
    plan_.pool_limit_bytes += due_.take(less(wishes_.pool_bytes, wishes_.pool_needed_bytes));

    due_.budget += ring;
    due_.shared += ring;
    give([](const FileWish& file) { return file.demand ? file.ring_bytes : 0; });
    give([](const FileWish& file) { return file.demand ? file.hot_bytes : 0; });
    give([](const FileWish& file) { return file.preloaded ? file.bytes : 0; });
    give([](const FileWish& file) { return file.hot_bytes; });
    give([](const FileWish& file) { return file.demand ? file.bytes : file.held_bytes; });
    serve_background(false);
  }

  /// Raises each file's share to what `wanted` says, as far as the budget goes.
  template <class Wanted>
  void give(const Wanted& wanted) {
    for (const std::size_t i : files_) {
      const FileWish& file = wishes_.files[i];
      std::uint64_t& due = plan_.files[i].due_bytes;
      const std::uint64_t more = less(std::min(wanted(file), file.bytes), due);
      due += file.preloaded ? due_.take_on_top(more) : due_.take(more);
    }
  }

  /// Marks the first job of each class whose proofs are still wanted: files give way to those.
  std::uint64_t first_of_each_class() {
    std::set<Priority> classes;
    std::uint64_t bytes = 0;
    for (const std::size_t i : users_) {
      const UserWish& user = wishes_.users[i];
      if (!user.demand || user.background || !classes.insert(user.demand->priority).second)
        continue;
      firsts_.insert(i);
      if (user.state == LoadState::absent) bytes += user.bytes;
    }
    return bytes;
  }

  /// A turn takes nothing from a PoSt's preloaded file.
  void serve_background(bool with_turn) {
    const auto for_posts = [](const FileWish& file) {
      return file.preloaded && !file.kept && file.hot_bytes == 0 ? file.bytes : 0;
    };
    for (const std::size_t i : users_) {
      const UserWish& user = wishes_.users[i];
      if (!user.background || !user.demand || user.has_turn != with_turn) continue;
      std::uint64_t beside_posts = due_.budget;
      for (const std::size_t k : files_) {
        beside_posts =
            less(beside_posts, less(for_posts(wishes_.files[k]), plan_.files[k].due_bytes));
      }
      if (user.bytes <= std::min(beside_posts, due_.shared)) {
        give(for_posts);
        due_.take(user.bytes);
        firsts_.insert(i);
      } else if (user.state == LoadState::loaded) {
        plan_.users[i] = UserStep::evict;
      }
    }
  }

  /// Vanilla proofs that have outgrown their share do not hold the pool up: they need it to end.
  void let_pool_grow() {
    const std::uint64_t wanted = less(wishes_.pool_needed_bytes, wishes_.pool_bytes);
    const std::uint64_t unused = less(wishes_.vanilla_bytes, vanilla_held_);
    const std::uint64_t excess = less(vanilla_held_, wishes_.vanilla_bytes);
    plan_.pool_room_bytes = less(free_.left() + excess, unused);
    if (free_.take(wanted) < wanted) plan_.shifting = true;
  }

  void load_users() {
    std::uint64_t share = less(wishes_.vanilla_bytes, vanilla_held_) + due_.left();
    for (const std::size_t i : users_) {
      const UserWish& user = wishes_.users[i];
      if (!user.demand || user.state != LoadState::absent) continue;
      const bool first = firsts_.contains(i);
      const bool fits = user.bytes <= free_.left();
      const bool is_post = user.demand->priority != Priority::bulk;
      const bool loads = first ? fits || is_post : fits && !user.background && user.bytes <= share;
      plan_.users[i] = loads ? UserStep::load : UserStep::wait;
      if (first && !loads) plan_.shifting = true;
      if (!first && !loads) continue;
      free_.take(user.bytes);
      share = less(share, user.bytes);
    }
  }

  void let_files_grow() {
    std::ranges::stable_partition(files_, [this](std::size_t i) { return wishes_.files[i].kept; });
    for (const std::size_t i : files_) {
      const FileWish& file = wishes_.files[i];
      FileShare& share = plan_.files[i];
      const std::uint64_t more = less(share.due_bytes, file.held_bytes);
      // WinningPoSt's file is small, and waits for nothing.
      const std::uint64_t got = file.preloaded ? free_.take_on_top(more) : free_.take(more);
      share.allowed_bytes = share.due_bytes - (file.kept ? 0 : more - got);
      if (share.allowed_bytes != share.due_bytes) plan_.shifting = true;
    }
  }

  const MemoryWishes& wishes_;
  MemoryPlan plan_;
  Purse due_;   ///< As it will be, once all have their share.
  Purse free_;  ///< As it is.
  std::uint64_t vanilla_held_ = 0;
  std::vector<std::size_t> files_;
  std::vector<std::size_t> users_;
  std::set<std::size_t> firsts_;  ///< The users for which room is made.
};

}  // namespace

MemoryPlan plan_memory(const MemoryWishes& wishes) { return Planner(wishes).plan(); }

}  // namespace sealant::agent
