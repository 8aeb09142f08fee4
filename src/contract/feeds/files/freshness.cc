#include "contract/feeds/files/freshness.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace cleave {

void Freshness::observe(InboxFile& file) {
  const auto now = std::chrono::system_clock::now();
  const auto modified = file.input->file_status().value_or(FileStatus()).modified;
  const auto [entry, is_new] = files_.try_emplace(file.record.location);
  Observation& seen = entry->second;
  const bool has_changed =
      is_new || seen.stamp != file.input->stamp() || seen.stored_size != file.record.stored_size;
  if (has_changed) {
    // A server's clock may be ahead of ours.
    seen = {file.input->stamp(), file.record.stored_size, 0, std::min(now, modified.value_or(now))};
  }
  if (std::exchange(seen.version, file.record.modified_ns) != file.record.modified_ns) {
    seen.fingerprint.reset();
  }
  if (modified)
    file.quiet_in = std::max<std::chrono::duration<double>>(quiet_for_ - (now - seen.changed), {});
  if (has_changed) seen.was_fresh = file.quiet_in.count() > 0;
  file.was_fresh = seen.was_fresh;
  file.fingerprint = seen.fingerprint;
}

bool wait_for_quiet(std::span<const InboxFile> candidates, const Control* control) {
  constexpr std::chrono::milliseconds kCancelCheck{20};
  std::chrono::duration<double> longest{};
  for (const InboxFile& file : candidates) {
    if (!file.waits_for.empty() && file.quiet_in <= kLongestWait) {
      longest = std::max(longest, file.quiet_in);
    }
  }
  for (const auto end = std::chrono::steady_clock::now() + longest;
       std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(kCancelCheck)) {
    if (control != nullptr) control->throw_if_cancelled();
  }
  return longest.count() > 0;
}

}  // namespace cleave
