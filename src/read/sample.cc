#include "read/sample.h"

#include <algorithm>
#include <optional>

namespace cleave {
namespace {

// Values are weighed one by one until their column has a type, so the first window is small.
constexpr std::uint64_t kFirstWindow = 512;
constexpr std::uint64_t kWindow = 16 << 10;
constexpr std::uint64_t kStreamWindow = 256 << 10;
constexpr std::uint64_t kMostWindows = 12;
constexpr std::uint64_t kBytesPerWindow = 1 << 20;
constexpr std::uint64_t kMostEarlierBytes = 16 << 20;

class Sampler {
 public:
  explicit Sampler(const Plan& plan) : evidence(Typing(plan).evidence), plan_(plan) {}

  /// Reads the records that start in a window, from `begin` if that is known to start one.
  Piece look(std::size_t source, std::uint64_t begin, std::uint64_t size, bool is_start,
             std::uint64_t most_rows = UINT64_MAX) {
    if (!typing_ || typing_->evidence != evidence) {
      reader_.reset();
      typing_.emplace(plan_, evidence);
      setup_.emplace(plan_, *typing_, no_guessed_starts_).is_sample = true;
      reader_.emplace(*setup_);
    }
    Chunk chunk{{{source, begin, begin + size}}, most_rows};
    if (is_start) chunk.pieces[0].begin = begin;
    reader_->read(chunk);
    merge_evidence(plan_, evidence, chunk.evidence);
    return chunk.pieces[0];
  }

  /// Weighs the records before the range of a grown file, which may tell its spellings.
  void look_at_earlier_records(std::size_t number) {
    const Source& source = plan_.sources[number];
    std::uint64_t at = source.shape->layout.data_start;
    const std::uint64_t end = std::min(source.begin, at + kMostEarlierBytes);
    for (std::uint64_t size = kFirstWindow; at < end && size <= kMostEarlierBytes; size *= 2) {
      at = look(number, at, std::min(size, end - at), true).end;
    }
  }

  /// Whether no value could change any column's parser.
  [[nodiscard]] bool is_settled() const {
    return std::ranges::all_of(evidence, [](const std::vector<Evidence>& columns) {
      return std::ranges::all_of(
          columns, [](const Evidence& one) { return one.candidates == 0 && one.parts.empty(); });
    });
  }

  GroupEvidence evidence;

 private:
  const Plan& plan_;
  const GuessedStarts no_guessed_starts_;
  std::optional<Typing> typing_;
  std::optional<PassSetup> setup_;
  std::optional<ChunkReader> reader_;
};

}  // namespace

Sample take_sample(const Plan& plan) {
  Sampler sampler(plan);
  std::vector<std::size_t> sources;
  for (std::size_t at = 0; at < plan.sources.size(); ++at) {
    if (plan.sources[at].begin < plan.sources[at].end) sources.push_back(at);
  }
  const std::optional<std::uint64_t>& limit = plan.job.options.limit;
  if (sources.empty() || sampler.is_settled()) return {sampler.evidence, sampler.evidence};

  for (const std::size_t source : sources) sampler.look_at_earlier_records(source);
  const Source& first = plan.sources[sources[0]];
  const std::uint64_t most_rows = limit.value_or(UINT64_MAX);
  const Piece start = sampler.look(sources[0], first.begin, kFirstWindow, true, most_rows);
  sampler.look(sources[0], start.end, first.is_seekable ? kWindow : kStreamWindow, true,
               most_rows - start.counts.loaded);
  if (limit) return {sampler.evidence, sampler.evidence};

  const std::uint64_t files = std::min<std::uint64_t>(sources.size(), kMostWindows);
  const auto nth_file = [&](std::uint64_t nth) {
    return sources[files == 1 ? 0 : nth * (sources.size() - 1) / (files - 1)];
  };
  std::vector<bool> is_sampled(plan.groups.size());
  for (std::uint64_t nth = 0; nth < files; ++nth) {
    const Source& source = plan.sources[nth_file(nth)];
    is_sampled[source.shape->group] = true;
    if (nth > 0) sampler.look(nth_file(nth), source.begin, kWindow, true);
  }
  // No file tells how another dialect spells its values.
  for (const std::size_t number : sources) {
    const Source& source = plan.sources[number];
    if (is_sampled[source.shape->group]) continue;
    is_sampled[source.shape->group] = true;
    sampler.look(number, source.begin, kWindow, true);
  }
  Sample sample{.certain = sampler.evidence};
  for (std::uint64_t nth = 0; nth < files && !sampler.is_settled(); ++nth) {
    const Source& source = plan.sources[nth_file(nth)];
    if (!source.is_seekable || source.end - source.begin < 8 * kWindow) continue;
    const std::uint64_t reach = source.end - source.begin - kWindow;
    const std::uint64_t windows = std::min(kMostWindows / files, 1 + reach / kBytesPerWindow);
    for (std::uint64_t window = 1; window <= windows; ++window) {
      const GroupEvidence before = sampler.evidence;
      const Piece piece =
          sampler.look(nth_file(nth), source.begin + reach * window / windows, kWindow, false);
      if (piece.begin && sampler.evidence != before) {
        sample.guessed_starts.emplace(piece.source, *piece.begin);
      }
    }
  }
  sample.evidence = sampler.evidence;
  return sample;
}

}  // namespace cleave
