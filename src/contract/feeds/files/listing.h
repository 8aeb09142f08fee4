#pragma once

#include <vector>

#include "contract/feeds/files/file_names.h"
#include "contract/feeds/files/inbox_file.h"
#include "contract/spec/contract.h"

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

// inspection.cc

/// Opens the candidates and finds out which are ready and, in mode `append`, how they overlap with
/// the ledger and each other. `wait_left` is how long the run will still wait for a file to become
/// quiet. Unless `hashes_all`, a file that needs no comparing is left to be hashed during the read.
void inspect_files(Listing& listing, const Contract& contract,
                   std::chrono::duration<double> wait_left, bool hashes_all,
                   const Control* control);

/// Puts a file's size, hash, marks and ending in its record.
void note_fingerprint(const Fingerprint& fingerprint, const Options& options, InputRecord& record);

}  // namespace cleave
