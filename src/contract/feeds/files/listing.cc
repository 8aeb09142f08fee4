#include "contract/feeds/files/listing.h"

#include <algorithm>
#include <unordered_set>

namespace cleave {

void Listing::select_candidates(bool is_append) {
  std::unordered_set<const LoadedInput*> present;
  for (const auto& input : inputs) {
    InputRecord record = names.record_of(*input);
    const LoadedInput* own = input->file_status() ? ledger.named(record.name) : nullptr;
    present.insert(own);
    const std::string_view contained_in = is_append ? ledger.hash_if_loaded(record) : "";
    if (contained_in.empty()) {
      candidates.push_back({input, std::move(record), own});
    } else if (own == nullptr || own->last.hash != contained_in) {
      copies.emplace(contained_in, input);
    }
  }
  for (InboxFile& file : candidates) {
    if (file.previous != nullptr || !file.input->file_status()) continue;
    // `a.csv.gz` is the file that was loaded as `a.csv`, unless that is still there.
    const LoadedInput* alike = ledger.named_alike(file.record.name);
    if (!present.contains(alike)) file.previous = alike;
  }
}

std::shared_ptr<Input> Listing::find_again(const InputRecord& loaded, std::set<std::uint64_t> sizes,
                                           Fingerprint& fingerprint, const Control* control) const {
  Inputs found{names.find(loaded.name, inputs, control)};
  for (auto [next, end] = copies.equal_range(loaded.hash); next != end; ++next) {
    found.push_back(next->second);
  }
  const auto is_loaded = [&](const LoadedPrefix& prefix) {
    return prefix.part->hash == loaded.hash;
  };
  for (const InboxFile& file : candidates) {
    if (file.same_as == loaded.hash || std::ranges::any_of(file.loaded_prefixes, is_loaded)) {
      found.push_back(file.input);
    }
  }
  sizes.insert(loaded.size);
  for (const auto& input : found) {
    if (!input) continue;
    fingerprint = take_fingerprint(*input, sizes, control);
    if (loaded.size == 0 || fingerprint.prefixes[loaded.size] == loaded.hash) return input;
  }
  return nullptr;
}

}  // namespace cleave
