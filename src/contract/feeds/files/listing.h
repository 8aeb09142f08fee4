#pragma once

#include <vector>

#include "contract/feeds/files/candidate.h"
#include "contract/feeds/files/file_names.h"

namespace cleave {

/// The inbox at one moment, set against the ledger.
struct Listing {
  const Ledger& ledger;
  FileNames& names;
  Inputs inputs;
  std::vector<Arrival> arrivals;  ///< Those of the inputs that have to be looked at.
  Elsewhere elsewhere;

  /// Fills `arrivals` and `elsewhere` from `inputs`. Unless `is_append`, every input is an arrival.
  void sort_out(bool is_append);

  /// A file that still starts with all that was `loaded`, under its name or, as far as the arrivals
  /// have been compared, under another. Null if there is none. Hashes its first `sizes` bytes too.
  [[nodiscard]] std::shared_ptr<Input> find_again(const InputRecord& loaded,
                                                  std::set<std::uint64_t> sizes, Fingerprint& print,
                                                  const Control* control) const;
};

}  // namespace cleave
