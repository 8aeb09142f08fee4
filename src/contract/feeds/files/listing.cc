#include "contract/feeds/files/listing.h"

#include <algorithm>
#include <unordered_set>

namespace cleave {

void Listing::sort_out(bool is_append) {
  std::unordered_set<const LoadedInput*> present;
  for (const auto& input : inputs) {
    InputRecord record = names.record_of(*input);
    const LoadedInput* own = input->file_status() ? ledger.named(record.name) : nullptr;
    present.insert(own);
    const std::string_view within = is_append ? ledger.settled_within(record) : "";
    if (within.empty()) {
      arrivals.push_back({input, std::move(record), own});
    } else if (own == nullptr || own->last.hash != within) {
      elsewhere.emplace(within, input);
    }
  }
  for (Arrival& file : arrivals) {
    if (file.own != nullptr || !file.input->file_status()) continue;
    // `a.csv.gz` is the file that was loaded as `a.csv`, unless that is still there.
    const LoadedInput* alike = ledger.named_alike(file.record.name);
    if (!present.contains(alike)) file.own = alike;
  }
}

std::shared_ptr<Input> Listing::find_again(const InputRecord& loaded, std::set<std::uint64_t> sizes,
                                           Fingerprint& print, const Control* control) const {
  Inputs candidates{names.find(loaded.name, inputs, control)};
  for (auto [next, end] = elsewhere.equal_range(loaded.hash); next != end; ++next) {
    candidates.push_back(next->second);
  }
  const auto is_loaded = [&](const Start& start) { return start.part->hash == loaded.hash; };
  for (const Arrival& file : arrivals) {
    if (file.same_as == loaded.hash || std::ranges::any_of(file.starts, is_loaded)) {
      candidates.push_back(file.input);
    }
  }
  sizes.insert(loaded.size);
  for (const auto& input : candidates) {
    if (!input) continue;
    print = take_fingerprint(*input, sizes, control);
    if (loaded.size == 0 || print.prefixes[loaded.size] == loaded.hash) return input;
  }
  return nullptr;
}

}  // namespace cleave
