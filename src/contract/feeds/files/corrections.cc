// Replaces the rows of files that were corrected, and keeps apart those that may need it.
#include <fmt/format.h>

#include "contract/feeds/files/decision.h"
#include "core/strings.h"
#include "table/model/rejects.h"

namespace cleave {

void add_corrections(std::span<const Correction> corrections, const Listing& listing,
                     const Control* control, FeedBatch& batch) {
  if (corrections.empty()) return;
  for (const auto& [file, replaced] : corrections) batch.replaced.push_back(replaced->last.name);
  const Place place{.file = corrections.front().file->record.location};
  std::vector<InputRecord> companions;
  try {
    companions = listing.ledger.state().inputs_sharing_files(batch.replaced);
  } catch (const Error& error) {
    throw Error(error.kind(), error.what(), place);
  }
  Inputs found(companions.size());
  std::vector<Fingerprint> fingerprints(companions.size());
  listing.questions.for_each(1, companions.size(), [&](std::size_t at) {
    found[at] = listing.find_again(companions[at], {}, fingerprints[at], control);
  });
  for (std::size_t at = 0; at < companions.size(); ++at) {
    const InputRecord& other = companions[at];
    const std::shared_ptr<Input>& input = found[at];
    if (!input) {
      throw Error(ErrorKind::kRefused,
                  fmt::format("the rows to replace, of {}, share data files with those of {}, "
                              "which is gone or has changed; put that back as it was loaded",
                              visible(place.file), visible(other.location)),
                  place);
    }
    Delivery again{input, listing.names.record_of(*input)};
    note_fingerprint(fingerprints[at], again.record);
    std::erase_if(batch.deliveries,
                  [&](const Delivery& taken) { return taken.record.name == again.record.name; });
    batch.deliveries.push_back(std::move(again));
    batch.replaced.push_back(other.name);
  }
}

void withdraw_corrected_rejects(const TableState& state, FeedBatch& batch) {
  std::vector<std::pair<std::string_view, std::uint64_t>> loads;
  for (const std::string& name : batch.replaced) {
    const LoadedInput& input = *state.last_input(name);
    for (const std::uint64_t run : input.runs) loads.emplace_back(input.last.name, run);
  }
  for (const Delivery& delivery : batch.deliveries) {
    if (!delivery.record.rereads) continue;
    const LoadedInput& input = state.inputs[*delivery.record.rereads];
    loads.emplace_back(input.last.name, input.runs.back());
  }
  for (const LoadedInput& entry : state.inputs) {
    const auto is_corrected = [&](const auto& load) {
      return corrects_load(entry, load.first, load.second);
    };
    if (entry.last.settled.empty() || std::ranges::none_of(loads, is_corrected)) continue;
    batch.replaced.push_back(entry.last.name);
    batch.notes.push_back(fmt::format(
        "{} is read again, so the table no longer has the {} of its rejects",
        visible(entry.last.location), counted(entry.last.settled.size(), "correction")));
  }
}

// If many files lack their last record end, their writer never adds one, and data files for each
// would fill the table with small files. A stalled upload is among the newest, so those suffice.
std::set<std::string, std::less<>> newest_open_files(std::span<const Delivery> deliveries) {
  constexpr std::size_t kMostApart = 16;
  std::multimap<std::optional<std::chrono::system_clock::time_point>, std::string_view,
                std::greater<>>
      open;
  for (const Delivery& delivery : deliveries) {
    const std::optional<FileStatus> status = delivery.input->file_status();
    if (status && delivery.record.ending == Ending::kOpen) {
      open.emplace(status->modified, delivery.record.location);
    }
  }
  std::set<std::string, std::less<>> locations;
  for (const auto& [modified, location] : open) {
    if (locations.size() < kMostApart) locations.emplace(location);
  }
  return locations;
}

}  // namespace cleave
