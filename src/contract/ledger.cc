#include "contract/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "contract/digest.h"
#include "contract/stored_file.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "io/remote/remote_input.h"
#include "io/url.h"

namespace cleave {
namespace {

// For some sizes, the hash of an input's first so many bytes. The largest is the whole input.
using PrefixHashes = std::map<std::uint64_t, std::string>;

PrefixHashes hash_prefixes(Input& input, const std::set<std::uint64_t>& sizes,
                           const Control* control) {
  PrefixHashes hashes;
  Digest digest(Digest::kXxh128);
  std::uint64_t done = 0;
  auto next = sizes.begin();
  read_stored(input, UINT64_MAX, control, [&](std::string_view bytes) {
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

struct Candidate {
  Delivery delivery;
  bool is_file = false;
  PrefixHashes hashes;

  [[nodiscard]] bool starts_with(const InputRecord& loaded) const {
    const auto found = hashes.find(loaded.size);
    return found != hashes.end() && found->second == loaded.hash;
  }
};

class Ledger {
 public:
  Ledger(const Contract& contract, const std::string& table_path, const TableState& state,
         const Control* control)
      : contract_(contract), table_(table_path), state_(state), control_(control) {
    for (const LoadedInput& loaded : state.inputs) {
      by_name_[loaded.last.name] = by_hash_[loaded.last.hash] = &loaded;
      sizes_.insert(loaded.last.size);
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
    for (Candidate& candidate : candidates_) decide(candidate);
    if (!intake_.replaced.empty()) add_companions();
    return std::move(intake_);
  }

 private:
  // Names are relative to the table, so that moving both keeps them.
  [[nodiscard]] Candidate candidate_for(const std::shared_ptr<Input>& input) const {
    const auto changed = change_time_ns(*input);
    std::error_code unnamed;
    const auto real = std::filesystem::canonical(input->name(), unnamed);
    InputRecord record{
        .name = as_text(changed && !unnamed ? real.lexically_proximate(table_).string()
                                            : input->name()),
        .location = as_text(input->name()),
        .size = input->stored_size().value_or(0),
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
    return loaded != nullptr && loaded->last.size == now.size &&
           loaded->last.modified_ns == now.modified_ns && now.modified_ns % 1'000'000'000 != 0;
  }

  // The input of a record's name, if it is still there. Only this run's servers can be asked.
  [[nodiscard]] std::shared_ptr<Input> input_named(const std::string& name) const {
    if (!is_remote(name)) {
      const std::string path = (table_ / name).lexically_normal();
      std::error_code absent;
      return std::filesystem::is_regular_file(path, absent) ? find_inputs({&path, 1}).front()
                                                            : nullptr;
    }
    for (const Candidate& candidate : candidates_) {
      const auto* far = dynamic_cast<const remote::RemoteInput*>(candidate.delivery.input.get());
      if (far != nullptr && name.starts_with(Url(far->name()).origin() + '/')) {
        return far->find_beside(name, control_);
      }
    }
    return nullptr;
  }

  [[nodiscard]] bool is_gone(const InputRecord& loaded) const {
    const std::shared_ptr<Input> now = input_named(loaded.name);
    if (!now || now->stored_size().value_or(loaded.size) < loaded.size) return true;
    return std::ranges::any_of(candidates_, [&](const Candidate& other) {
      return other.delivery.record.name == loaded.name && !is_untouched(other) &&
             !other.starts_with(loaded);
    });
  }

  void hash_where_needed() {
    std::map<std::uint64_t, std::size_t> of_size;
    for (const Candidate& candidate : candidates_) ++of_size[candidate.delivery.record.size];
    parallel_for(contract_.reading.thread_count(), candidates_.size(), [&](std::size_t at) {
      Candidate& candidate = candidates_[at];
      InputRecord& record = candidate.delivery.record;
      const bool may_be_known = !candidate.delivery.input->stored_size() || !candidate.is_file ||
                                of_size.at(record.size) > 1 ||
                                (!sizes_.empty() && *sizes_.begin() <= record.size);
      if (!may_be_known || is_untouched(candidate)) return;
      candidate.hashes = hash_prefixes(*candidate.delivery.input, sizes_, control_);
      std::tie(record.size, record.hash) = *candidate.hashes.rbegin();
      std::erase_if(candidate.hashes,
                    [&](const auto& prefix) { return !by_hash_.contains(prefix.second); });
    });
  }

  // A last record without its record end was loaded as whole, so it must not have gone on.
  [[nodiscard]] bool has_grown(const Candidate& candidate, const InputRecord& loaded) const {
    if (!candidate.starts_with(loaded)) return false;
    const Options& options = contract_.reading;
    if (loaded.end == 0 || options.from == "framed") return true;
    const std::string end = options.in.expanded().record_end.value_or("");
    const std::size_t reach = std::min<std::uint64_t>(kMaxSeparatorBytes, loaded.end);
    const std::string around =
        text_at(*candidate.delivery.input, {.encoding = options.in.encoding, .control = control_},
                loaded.end - reach, reach + kMaxSeparatorBytes);
    const std::string_view before = std::string_view(around).substr(0, reach);
    const std::string_view after = std::string_view(around).substr(before.size());
    return after.empty() ||
           std::ranges::any_of(std::initializer_list<std::string_view>{end, "\n", "\r"},
                               [&](std::string_view mark) {
                                 return !mark.empty() &&
                                        (before.ends_with(mark) || after.starts_with(mark));
                               });
  }

  void decide(Candidate& candidate) {
    const InputRecord& record = candidate.delivery.record;
    if (const LoadedInput* loaded = namesake_of(candidate)) {
      if (is_untouched(candidate) || record.hash == loaded->last.hash) {
        note_waiting_record(*candidate.delivery.input, loaded->last, contract_.reading,
                            intake_.notes);
        return;
      }
      if (has_grown(candidate, loaded->last)) return take(candidate, loaded);
      if (contract_.on_changed == OnChanged::kRefuse) refuse_changed(record, loaded->last);
      if (contract_.on_changed == OnChanged::kReplace) {
        intake_.replaced.push_back(record.name);
        return take(candidate, nullptr);
      }
    }
    if (const std::string* twin = location_with_hash(record.hash)) {
      intake_.notes.push_back(fmt::format("left out {}, which has the same content as {}",
                                          visible(record.location), visible(*twin)));
      return;
    }
    take(candidate, renamed_from(candidate));
  }

  [[nodiscard]] const std::string* location_with_hash(const std::string& hash) const {
    if (const auto loaded = by_hash_.find(hash); loaded != by_hash_.end()) {
      return &loaded->second->last.location;
    }
    const auto taken = taken_.find(hash);
    return hash.empty() || taken == taken_.end() ? nullptr : &taken->second;
  }

  // A log that grew and was then rotated starts with a loaded file that is no longer in its place.
  const LoadedInput* renamed_from(Candidate& candidate) {
    InputRecord& record = candidate.delivery.record;
    for (auto prefix = candidate.hashes.rbegin(); prefix != candidate.hashes.rend(); ++prefix) {
      const auto found = by_hash_.find(prefix->second);
      if (!candidate.is_file || found == by_hash_.end()) continue;
      const InputRecord& loaded = found->second->last;
      if (loaded.records.read() == 0 || !is_gone(loaded) || !has_grown(candidate, loaded)) continue;
      intake_.notes.push_back(fmt::format("{} was loaded in part as {}; read only the rest",
                                          visible(record.location), visible(loaded.location)));
      // Under a name that the table knows, it would pass for the rest of that input.
      if (by_name_.contains(record.name)) record.name += "@" + record.hash;
      return found->second;
    }
    return nullptr;
  }

  void take(Candidate& candidate, const LoadedInput* continues) {
    Delivery& delivery = intake_.deliveries.emplace_back(candidate.delivery);
    delivery.continues = continues;
    if (continues != nullptr) delivery.record.begin = continues->last.end;
    taken_.emplace(delivery.record.hash, delivery.record.location);
  }

  [[noreturn]] static void refuse_changed(const InputRecord& now, const InputRecord& loaded) {
    throw Error(
        ErrorKind::kRefused,
        fmt::format("{} has changed since it was loaded ({} then, {} now), and not just by "
                    "new records at its end. Set `on_changed: append` if its name was "
                    "reused, or `on_changed: replace` if it is a correction",
                    visible(now.location), counted(loaded.size, "byte"), counted(now.size, "byte")),
        {.file = now.location});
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
  std::filesystem::path table_;
  const TableState& state_;
  const Control* control_;
  std::map<std::string, const LoadedInput*> by_name_;
  std::map<std::string, const LoadedInput*> by_hash_;
  std::set<std::uint64_t> sizes_;
  std::map<std::string, std::string> taken_;  // This run's locations, by hash.
  std::vector<Candidate> candidates_;
  Intake intake_;
};

}  // namespace

Intake find_new(const Contract& contract, const Inputs& inputs, const std::string& table_path,
                const TableState& state, const Control* control) {
  return Ledger(contract, table_path, state, control).sort_out(inputs);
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
