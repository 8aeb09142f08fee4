#pragma once

#include <chrono>

#include "contract/feeds/files/listing.h"
#include "contract/spec/contract.h"

namespace cleave {

/// Opens the files that are new or changed, and finds out what the decision needs.
struct Survey {
  const Contract& contract;
  /// For how long the run will still wait for a file to become quiet.
  std::chrono::duration<double> patience;
  bool hashes_all;  ///< Also the files that need no comparing.
  const Control* control;

  /// Tells which arrivals are ready and, in mode `append`, how they overlap with the ledger
  /// and each other. A file that needs no comparing can be hashed while it is read.
  void examine(Listing& listing) const;
};

/// Puts a file's size, hash, marks and ending in its record.
void note_fingerprint(const Fingerprint& print, const Options& options, InputRecord& record);

}  // namespace cleave
