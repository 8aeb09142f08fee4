#include "contract/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "contract/cut_copies.h"
#include "contract/digest.h"
#include "contract/stored_file.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "io/remote/remote_input.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr std::ptrdiff_t kLatestOriginals = 16;

// For some sizes, the hash of an input's first so many bytes. The largest is the whole input.
using PrefixHashes = std::map<std::uint64_t, std::string>;

PrefixHashes hash_prefixes(Input& input, const std::set<std::uint64_t>& sizes,
                           const Control* control) {
  PrefixHashes hashes;
  Digest digest(Digest::kXxh128);
  std::uint64_t done = 0;
  auto next = sizes.begin();
  read_content(input, control, [&](std::string_view bytes) {
    for (; next != sizes.end() && *next <= done + bytes.size(); ++next) {
      digest.add(bytes.substr(0, *next - done));
      bytes.remove_prefix(*next - done);
      done = *next;
      hashes[done] = digest.labelled();
    }
    digest.add(bytes);
    done += bytes.size();
  });
  hashes[done] = digest.labelled();
  return hashes;
}

// A path as `_source_file` spells it.
std::string as_text(const std::string& path) { return is_utf8(path) ? path : visible(path); }

// The start of an input that the table holds.
struct Held {
  const LoadedInput* input = nullptr;
  const LoadedPart* part = nullptr;
  bool is_all = false;  // The candidate that starts with it has nothing more.
};

struct Candidate {
  Delivery delivery;
  bool is_file = false;
  std::vector<Held> starts;         // All that it starts with.
  const Input* original = nullptr;  // Another input of this run that starts with all of it.
};

// Where a load ended, in the text of an input that starts with it.
enum class Seam : std::uint8_t { kAfterRecordEnd, kBeforeRecordEnd, kInsideRecord };

class Ledger {
 public:
  Ledger(const Contract& contract, const std::vector<std::string>& table_paths,
         const TableState& state, const Control* control)
      : contract_(contract), table_paths_(table_paths), state_(state), control_(control) {
    for (const LoadedInput& loaded : state.inputs) {
      by_name_[loaded.last.name] = &loaded;
      for (const LoadedPart& part : loaded.parts) {
        by_hash_.emplace(part.hash, Held{&loaded, &part});
        sizes_.insert(part.size);
      }
    }
  }

  Intake sort_out(const Inputs& inputs) {
    for (const auto& input : inputs) candidates_.push_back(candidate_for(input));
    if (contract_.plan.mode != LoadMode::kAppend) {
      for (const Candidate& candidate : candidates_)
        intake_.deliveries.push_back(candidate.delivery);
      return std::move(intake_);
    }
    hash_where_needed();
    mark_cut_copies();
    for (const Candidate& candidate : candidates_) settle_change(candidate);
    for (Candidate& candidate : candidates_) decide(candidate);
    if (!intake_.replaced.empty()) add_companions();
    return std::move(intake_);
  }

 private:
  // Names are relative to the table, so that moving both keeps them. If the table moved alone, a
  // file keeps the name that it had.
  [[nodiscard]] std::string name_of_file(const std::filesystem::path& real) const {
    for (const std::string& table : table_paths_) {
      std::string name = as_text(real.lexically_proximate(table));
      if (by_name_.contains(name)) return name;
    }
    return as_text(real.lexically_proximate(table_paths_.front()));
  }

  [[nodiscard]] Candidate candidate_for(const std::shared_ptr<Input>& input) const {
    const auto changed = change_time_ns(*input);
    std::error_code unnamed;
    const auto real = std::filesystem::canonical(input->name(), unnamed);
    InputRecord record{.name = changed && !unnamed ? name_of_file(real) : as_text(input->name()),
                       .location = as_text(input->name()),
                       .stored_size = input->stored_size().value_or(0),
                       .modified_ns = changed.value_or(0)};
    const auto* far = dynamic_cast<const remote::RemoteInput*>(input.get());
    if (far != nullptr) record.modified_ns = far->version();
    return {.delivery = {input, std::move(record)}, .is_file = changed || far != nullptr};
  }

  [[nodiscard]] const LoadedInput* namesake_of(const Candidate& candidate) const {
    const auto found = by_name_.find(candidate.delivery.record.name);
    return candidate.is_file && found != by_name_.end() ? found->second : nullptr;
  }

  // A time in whole seconds is too coarse to prove it.
  [[nodiscard]] bool is_untouched(const Candidate& candidate) const {
    const InputRecord& now = candidate.delivery.record;
    const LoadedInput* loaded = namesake_of(candidate);
    return loaded != nullptr && loaded->last.stored_size == now.stored_size &&
           loaded->last.modified_ns == now.modified_ns && now.modified_ns % 1'000'000'000 != 0;
  }

  // The input of a record's name, if it is still there. Only this run's servers can be asked.
  [[nodiscard]] std::shared_ptr<Input> input_named(const std::string& name) const {
    if (!is_remote(name)) {
      for (const std::filesystem::path table : table_paths_) {
        const std::string path = (table / name).lexically_normal();
        std::error_code absent;
        if (std::filesystem::is_regular_file(path, absent)) return find_inputs({&path, 1}).front();
      }
      return nullptr;
    }
    for (const Candidate& candidate : candidates_) {
      const auto* far = dynamic_cast<const remote::RemoteInput*>(candidate.delivery.input.get());
      if (far != nullptr && name.starts_with(Url(far->name()).origin() + '/')) {
        return far->find_beside(name, control_);
      }
    }
    return nullptr;
  }

  void hash_where_needed() {
    std::map<std::uint64_t, std::size_t> of_size;
    for (const Candidate& candidate : candidates_) ++of_size[candidate.delivery.record.stored_size];
    parallel_for(contract_.reading.thread_count(), candidates_.size(), [&](std::size_t at) {
      Candidate& candidate = candidates_[at];
      if (is_untouched(candidate)) return;
      Input& input = *candidate.delivery.input;
      InputRecord& record = candidate.delivery.record;
      if (!input.stored_size() || !candidate.is_file || of_size.at(record.stored_size) > 1 ||
          !sizes_.empty()) {
        const PrefixHashes hashes = hash_prefixes(input, sizes_, control_);
        std::tie(record.size, record.hash) = *hashes.rbegin();
        find_starts(candidate, hashes);
      }
    });
  }

  // Of the remote files that are loaded, only the likely originals are opened: the latest, and
  // those named like a new one. Otherwise each run would ask the server for them all.
  void mark_cut_copies() {
    const auto is_new = [this](const Candidate& candidate) { return !is_untouched(candidate); };
    if (candidates_.size() < 2 || std::ranges::none_of(candidates_, is_new)) return;
    const auto stem_of = [](const Candidate& candidate) {
      const std::string_view name = candidate.delivery.record.name;
      return name.substr(0, name.find('.', name.rfind('/') + 1));
    };
    std::set<std::string_view> new_stems;
    for (const Candidate& candidate : candidates_) {
      if (is_new(candidate)) new_stems.insert(stem_of(candidate));
    }
    std::vector<Input*> files;
    files.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_) {
      Input& input = *candidate.delivery.input;
      const bool is_likely = new_stems.contains(stem_of(candidate)) ||
                             &state_.inputs.back() - namesake_of(candidate) < kLatestOriginals;
      const bool is_object = candidate.is_file && input.stored_size();
      files.push_back(change_time_ns(input) || (is_object && is_likely) ? &input : nullptr);
    }
    for (const auto& [at, original] :
         find_cut_copies(files, contract_.reading.thread_count(), control_)) {
      candidates_[at].original = original;
    }
  }

  void find_starts(Candidate& candidate, const PrefixHashes& hashes) const {
    for (const auto& [size, hash] : hashes) {
      for (auto [found, end] = by_hash_.equal_range(hash); found != end; ++found) {
        candidate.starts.emplace_back(found->second).is_all = size == hashes.rbegin()->first;
      }
    }
  }

  [[nodiscard]] bool is_log() const {
    return contract_.reading.from == "log" || !contract_.reading.layout.empty();
  }

  // What was loaded under its name has moved to another, or it holds what another had.
  [[nodiscard]] bool is_rotated(const Candidate& candidate, const LoadedInput& loaded) const {
    const auto took_over = [&](const Candidate& other) {
      return &other != &candidate &&
             std::ranges::count(other.starts, &loaded.parts.back(), &Held::part) > 0;
    };
    const auto is_others = [&](const Held& held) {
      return held.input != &loaded && held.part->holds_records();
    };
    return is_log() && (std::ranges::any_of(candidates_, took_over) ||
                        std::ranges::any_of(candidate.starts, is_others));
  }

  [[nodiscard]] Seam seam_at(const Candidate& candidate, const LoadedPart& loaded) const {
    const Options& options = contract_.reading;
    if (options.from == "framed") return Seam::kAfterRecordEnd;
    const std::string end = options.in.expanded().record_end.value_or("");
    const std::size_t reach = std::min<std::uint64_t>(kMaxSeparatorBytes, loaded.end);
    const std::string around =
        text_at(*candidate.delivery.input, {.encoding = options.in.encoding, .control = control_},
                loaded.end - reach, reach + kMaxSeparatorBytes);
    const std::string_view before = std::string_view(around).substr(0, reach);
    const std::string_view after = std::string_view(around).substr(before.size());
    // The rest of a log's line that was caught half written is read as a continuation.
    Seam seam = after.empty() || is_log() ? Seam::kBeforeRecordEnd : Seam::kInsideRecord;
    for (const std::string_view mark : std::array<std::string_view, 3>{end, "\n", "\r"}) {
      if (mark.empty()) continue;
      if (before.ends_with(mark)) return Seam::kAfterRecordEnd;
      if (after.starts_with(mark)) seam = Seam::kBeforeRecordEnd;
    }
    return seam;
  }

  // A last record without its record end was loaded as whole, so it must not have gone on.
  [[nodiscard]] bool has_changed(const Candidate& candidate, const LoadedInput& loaded) const {
    const LoadedPart& last = loaded.parts.back();
    if (is_untouched(candidate) || !last.holds_records()) return false;
    const auto found = std::ranges::find(candidate.starts, &last, &Held::part);
    return found == candidate.starts.end() ||
           (!found->is_all && seam_at(candidate, last) == Seam::kInsideRecord);
  }

  // Comes first for all inputs, since what this run withdraws is no reason to leave rows out.
  void settle_change(const Candidate& candidate) {
    const InputRecord& now = candidate.delivery.record;
    const LoadedInput* loaded = namesake_of(candidate);
    if (contract_.on_changed == OnChanged::kAppend || loaded == nullptr) return;
    if (!has_changed(candidate, *loaded) || is_rotated(candidate, *loaded)) return;
    if (contract_.on_changed == OnChanged::kRefuse) {
      refuse(now, fmt::format("has changed since it was loaded ({} then, {} now), and not just by "
                              "new records at its end. Set `on_changed: append` if its name was "
                              "reused, or `on_changed: replace` if it is a correction",
                              counted(loaded->last.size, "byte"), counted(now.size, "byte")));
    }
    if (withdrawn_.insert(loaded).second) intake_.replaced.push_back(now.name);
  }

  // Of two that reach as far, the one of its own name.
  [[nodiscard]] const Held* longest_start(const Candidate& candidate) const {
    const auto rank = [own = namesake_of(candidate)](const Held& held) {
      return std::tuple(held.part->end, held.part->size, held.input == own);
    };
    const Held* best = nullptr;
    for (const Held& held : candidate.starts) {
      if (withdrawn_.contains(held.input) || !(held.is_all || held.part->holds_records())) continue;
      if (best == nullptr || rank(held) > rank(*best)) best = &held;
    }
    return best;
  }

  void decide(Candidate& candidate) {
    const InputRecord& record = candidate.delivery.record;
    const LoadedInput* own = namesake_of(candidate);
    if (own != nullptr && (is_untouched(candidate) || record.hash == own->last.hash)) {
      note_waiting_record(*candidate.delivery.input, own->last, contract_.reading, intake_.notes);
      return;
    }
    const Held* start = longest_start(candidate);
    if (withdrawn_.contains(own)) {
      if (start == nullptr || !start->part->holds_records()) return take(candidate.delivery);
      refuse_repeat(record, *start);
    }
    if (start != nullptr && start->is_all) return leave_out(record, start->input->last.location);
    if (const auto twin = taken_.find(record.hash); !record.hash.empty() && twin != taken_.end()) {
      return leave_out(record, twin->second);
    }
    if (candidate.original != nullptr) {
      intake_.notes.push_back(fmt::format("left out {}, whose records are all in {}",
                                          visible(record.location),
                                          visible(candidate.original->name())));
      return;
    }
    if (start != nullptr) skip_start(candidate, *start);
    take(candidate.delivery);
  }

  void skip_start(Candidate& candidate, const Held& start) {
    Delivery& delivery = candidate.delivery;
    InputRecord& record = delivery.record;
    const Seam seam = seam_at(candidate, *start.part);
    if (seam == Seam::kInsideRecord) {
      const bool shares_records = start.part->begin > 0 || start.part->records > 1;
      if (shares_records && contract_.on_changed != OnChanged::kAppend)
        refuse_repeat(record, start);
      return;
    }
    delivery.continues = start.part;
    delivery.whole_records_only = candidate.is_file && seam == Seam::kAfterRecordEnd;
    record.begin = start.part->end;
    if (start.input == namesake_of(candidate) && start.part == &start.input->parts.back()) return;
    intake_.notes.push_back(fmt::format("{} was loaded in part as {}; read only the rest",
                                        visible(record.location),
                                        visible(start.input->last.location)));
    // Under a name that the table knows, it would pass for the rest of that input.
    complete_hash(delivery, control_);
    if (by_name_.contains(record.name)) record.name += "@" + record.hash;
  }

  void take(const Delivery& delivery) {
    intake_.deliveries.push_back(delivery);
    taken_.emplace(delivery.record.hash, delivery.record.location);
  }

  void leave_out(const InputRecord& record, const std::string& twin) {
    intake_.notes.push_back(fmt::format("left out {}, which has the same content as {}",
                                        visible(record.location), visible(twin)));
  }

  [[noreturn]] static void refuse(const InputRecord& input, const std::string& why) {
    throw Error(ErrorKind::kRefused, fmt::format("{} {}", visible(input.location), why),
                {.file = input.location});
  }

  [[noreturn]] static void refuse_repeat(const InputRecord& input, const Held& start) {
    refuse(input, fmt::format("starts with the records that were loaded from {}, and would repeat "
                              "them. Take one of the two away and reload with mode overwrite",
                              visible(start.input->last.location)));
  }

  // Inputs whose rows share data files with replaced ones must be read again with them.
  void add_companions() {
    for (const InputRecord& other : state_.companions(intake_.replaced)) {
      std::erase_if(intake_.deliveries,
                    [&](const Delivery& taken) { return taken.record.name == other.name; });
      const std::shared_ptr<Input> input = input_named(other.name);
      if (!input) {
        throw Error(ErrorKind::kRefused,
                    fmt::format("the rows to replace share data files with those of {}, which is "
                                "gone; put it back, or reload with mode overwrite",
                                visible(other.location)));
      }
      intake_.deliveries.push_back(candidate_for(input).delivery);
      intake_.replaced.push_back(other.name);
    }
  }

  const Contract& contract_;
  const std::vector<std::string>& table_paths_;
  const TableState& state_;
  const Control* control_;
  std::map<std::string, const LoadedInput*> by_name_;
  std::multimap<std::string_view, Held> by_hash_;
  std::set<std::uint64_t> sizes_;
  std::set<const LoadedInput*> withdrawn_;
  std::map<std::string, std::string> taken_;  // This run's locations, by hash.
  std::vector<Candidate> candidates_;
  Intake intake_;
};

}  // namespace

Intake find_new(const Contract& contract, const Inputs& inputs,
                const std::vector<std::string>& table_paths, const TableState& state,
                const Control* control) {
  return Ledger(contract, table_paths, state, control).sort_out(inputs);
}

void note_waiting_record(Input& input, const InputRecord& read, const Options& options,
                         std::vector<std::string>& notes) {
  if (read.begin == 0 || text_at(input, {.encoding = options.in.encoding}, read.end, 1).empty())
    return;
  notes.push_back(
      fmt::format("the last record of {} waits for its record end", visible(input.name())));
}

void complete_hash(Delivery& delivery, const Control* control) {
  InputRecord& record = delivery.record;
  if (!record.hash.empty()) return;
  std::tie(record.size, record.hash) = *hash_prefixes(*delivery.input, {}, control).rbegin();
}

void require_unchanged(const Delivery& delivery, const Control* control) {
  const InputRecord& record = delivery.record;
  const auto changed = change_time_ns(*delivery.input);
  if (!changed || *changed == record.modified_ns) return;
  if (hash_prefixes(*delivery.input, {}, control).rbegin()->second == record.hash) return;
  throw Error(ErrorKind::kIo,
              fmt::format("{} changed while it was being read; run again when its writer is done",
                          visible(record.location)),
              {.file = record.location});
}

}  // namespace cleave
