#pragma once

#include <vector>

#include "contract/feeds/files/file_names.h"
#include "contract/feeds/files/inbox_file.h"

namespace cleave {

/// The inbox at one moment, compared with the ledger.
struct Listing {
  const Ledger& ledger;
  FileNames& names;
  Inputs inputs;
  std::vector<InboxFile> candidates;  ///< The inputs that have to be opened.
  KnownCopies copies;

  /// Fills `candidates` and `copies`. Unless `is_append`, every input is a candidate.
  void select_candidates(bool is_append);

  /// Finds a file that still starts with all that was `loaded`, under the same name or another, or
  /// returns null. Sets `fingerprint`, with the hashes of the prefixes of these `sizes`.
  [[nodiscard]] std::shared_ptr<Input> find_again(const InputRecord& loaded,
                                                  std::set<std::uint64_t> sizes,
                                                  Fingerprint& fingerprint,
                                                  const Control* control) const;
};

}  // namespace cleave
