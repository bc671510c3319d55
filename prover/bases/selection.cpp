#include "prover/bases/selection.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "prover/bases/files.h"
#include "prover/bases/store.h"
#include "prover/decode.h"
#include "prover/parallel.h"
#include "prover/values.h"

namespace sealant::prover {
namespace {

constexpr std::array kSelected{Query::l, Query::a, Query::b_g1, Query::b_g2};
/// Reading across a gap this short costs less than another request.
constexpr std::uint32_t kBridgedPoints = 512;

void append_ones(VariableSet& set, std::uint32_t count) {
  set.resize(set.size() + divide_up(count, 64), ~std::uint64_t{0});
  if (count % 64 != 0) set.back() >>= 64 - (count % 64);
}

/// A base that the selection takes from the SRS, and its place among the selected ones.
struct Pick {
  std::uint32_t base;
  std::uint32_t place;
};

/// The picks of one piece, and their query's selected bases.
struct Portion {
  PieceNumber piece;
  std::span<const Pick> picks;
  std::span<std::byte> target;
  bool taken = false;
};

void each_selected(const std::function<void(Query)>& task) {
  parallel_for(kSelected.size(), [&](std::size_t i) { task(kSelected.at(i)); });
}

}  // namespace

VariableSet variables_of(Query query, const Srs& srs, const Densities& densities) {
  VariableSet set;
  if (query == Query::a || (query == Query::l && srs.prepared)) {
    append_ones(set, srs.sizes.ic);
  } else if (query != Query::l) {
    set = densities.b_input;
  }
  set.resize(divide_up(srs.sizes.ic, 64));
  if (query == Query::l) {
    append_ones(set, srs.sizes.l);
  } else {
    const std::vector<std::uint64_t>& aux = query == Query::a ? densities.a_aux : densities.b_aux;
    set.insert(set.end(), aux.begin(), aux.end());
  }
  return set;
}

/// Twice the share of SnapDeals, which has the most.
std::uint32_t Selection::capacity(const SrsSizes& sizes) {
  return std::max((sizes.ic + sizes.l) / 32, 256U);
}

class Selection::Maker {
 public:
  Maker(BaseStore& store, std::shared_ptr<const Selection> earlier)
      : store_(store), earlier_(std::move(earlier)) {}

  std::shared_ptr<const Selection> make(std::shared_ptr<const Densities> densities,
                                        const VariableSet& wanted,
                                        const PerQuery<VariableSet>& sets) {
    PerQuery<std::size_t> bytes;
    std::size_t total = divide_up(wanted.size(), 2) * 16;  // The card reads points in 16 bytes.
    const std::size_t first_base = total;
    each_selected([&](Query query) {
      std::size_t points = 0;
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        points += std::popcount(wanted[i] & sets[query][i]);
      }
      bytes[query] = points * point_bytes(query);
    });
    for (const Query query : kSelected) total += bytes[query];

    const auto made = std::make_shared<Selection>();
    made->densities_ = std::move(densities);
    made->memory_ = HostMemory(total);
    made->variables_ = made->memory_.as<std::uint64_t>().first(wanted.size());
    std::ranges::copy(wanted, made->variables_.begin());
    std::span<std::byte> rest = made->memory_.bytes().subspan(first_base);
    for (const Query query : kSelected) {
      made->bases_[query] = rest.first(bytes[query]);
      rest = rest.subspan(bytes[query]);
    }
    PerQuery<std::vector<Pick>> picks;
    each_selected([&](Query query) {
      picks[query] = inherit(query, wanted, sets[query], made->bases_[query]);
    });
    take_all(picks, made->bases_);
    made->pin_ = store_.platform().pin(made->memory_.bytes());
    return made;
  }

 private:
  /// Copies what the earlier selection has, and returns the rest.
  [[nodiscard]] std::vector<Pick> inherit(Query query, const VariableSet& wanted,
                                          const VariableSet& set,
                                          std::span<std::byte> target) const {
    const std::size_t point = point_bytes(query);
    std::vector<Pick> picks;
    std::uint32_t bases_before = 0;
    std::uint32_t place = 0;
    const std::byte* known = earlier_ ? earlier_->bases(query).data() : nullptr;
    for (std::size_t i = 0; i < set.size(); bases_before += std::popcount(set[i++])) {
      for (std::uint64_t left = wanted[i] & set[i]; left != 0; left &= left - 1, ++place) {
        const std::uint64_t bit = left & -left;
        if (earlier_ && (earlier_->variables()[i] & bit) != 0) {
          std::memcpy(&target[place * point], std::exchange(known, known + point), point);
        } else {
          picks.push_back({bases_before + std::popcount(set[i] & (bit - 1)), place});
        }
      }
    }
    return picks;
  }

  /// A card waits meanwhile, so all cores take the pieces that are in memory. Only this thread
  /// waits for the disk, as a PoSt needs the others.
  void take_all(const PerQuery<std::vector<Pick>>& picks,
                const PerQuery<std::span<std::byte>>& targets) {
    std::vector<Portion> portions;
    for (const Query query : kSelected) {
      for (std::span<const Pick> rest = picks[query]; !rest.empty();) {
        const PieceNumber piece = store_.grid().piece_of(query, rest.front().base);
        const std::uint32_t end = store_.grid().range(piece).end();
        const auto next = std::ranges::lower_bound(rest, end, {}, &Pick::base);
        portions.push_back({piece, {rest.begin(), next}, targets[query]});
        rest = {next, rest.end()};
      }
    }
    parallel_for(portions.size(), [&](std::size_t i) {
      const PieceHandle piece = store_.kept(portions[i].piece);
      portions[i].taken = piece && take(portions[i], piece);
    });
    for (const Portion& portion : portions) {
      if (portion.taken || take(portion, store_.kept(portion.piece))) continue;
      throw store_.damage_in(store_.grid().range(portion.piece));
    }
  }

  /// Without a `piece`, from the disk. Returns whether the points were sound.
  bool take(const Portion& portion, const PieceHandle& piece) {
    const std::span<const Pick> picks = portion.picks;
    const Query query = store_.grid().range(portion.piece).query;
    const std::size_t point = point_bytes(query);
    std::vector<const std::byte*> sources;
    if (piece) {
      for (const Pick& pick : picks)
        sources.push_back(piece->bytes_of({query, pick.base, 1}).data());
    } else {
      sources = read(query, picks);
    }
    const bool decoded = piece ? piece->decoded : store_.files().decoded(query);
    std::atomic<bool> damaged = false;
    parallel_ranges(picks.size(), 1024, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const std::span<std::byte> bytes = portion.target.subspan(picks[i].place * point, point);
        std::memcpy(bytes.data(), sources[i], point);
        if (!decoded && decode_in_place(group_of(query), bytes)) damaged = true;
      }
    });
    return !damaged;
  }

  /// Returns where each of them then lies.
  std::vector<const std::byte*> read(Query query, std::span<const Pick> picks) {
    if (buffer_.bytes().empty()) buffer_ = HostMemory(store_.grid().piece_bytes());
    std::vector<BaseRange> runs;
    std::vector<const std::byte*> places;
    const std::byte* run_start = buffer_.bytes().data();
    for (const Pick& pick : picks) {
      if (runs.empty() || pick.base > runs.back().end() + kBridgedPoints) {
        run_start += runs.empty() ? 0 : runs.back().bytes();
        runs.push_back({query, pick.base, 0});
      }
      runs.back().count = pick.base + 1 - runs.back().first;
      places.push_back(run_start + runs.back().bytes() - point_bytes(query));
    }
    store_.files().read(runs, buffer_.bytes());
    return places;
  }

  BaseStore& store_;
  std::shared_ptr<const Selection> earlier_;
  HostMemory buffer_;
};

std::function<std::shared_ptr<const Selection>()> Selection::making(
    const Srs& srs, std::shared_ptr<const Densities> densities, VariableSet wanted) {
  // The work may outlast its caller and the SRS's other members, but not the store that runs it.
  const Srs outline{.sizes = srs.sizes, .prepared = srs.prepared};
  return [outline, &store = *srs.bases, densities = std::move(densities),
          wanted = std::move(wanted)]() -> std::shared_ptr<const Selection> {
    std::shared_ptr<const Selection> earlier = store.selection();
    VariableSet joined = wanted;
    if (earlier && earlier->serves(densities)) {
      std::ranges::transform(wanted, earlier->variables(), joined.begin(), std::bit_or());
      if (std::ranges::equal(joined, earlier->variables())) return earlier;
    }
    if (!earlier || !earlier->serves(densities) || count_bits(joined) > capacity(outline.sizes)) {
      earlier.reset();
      joined = wanted;
    }
    PerQuery<VariableSet> sets;
    each_selected([&](Query query) { sets[query] = variables_of(query, outline, *densities); });
    return Maker(store, std::move(earlier)).make(densities, joined, sets);
  };
}

}  // namespace sealant::prover
