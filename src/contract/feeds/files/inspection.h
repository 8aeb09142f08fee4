#pragma once

#include <chrono>

#include "contract/feeds/files/listing.h"
#include "contract/spec/contract.h"

namespace cleave {

/// Opens the candidates and finds out which are ready and, in mode `append`, how they overlap with
/// the ledger and each other. `wait_left` is how long the run will still wait for a file to become
/// quiet. Unless `hashes_all`, a file that needs no comparing is left to be hashed during the read.
void inspect_files(Listing& listing, const Contract& contract,
                   std::chrono::duration<double> wait_left, bool hashes_all,
                   const Control* control);

/// Puts a file's size, hash, marks and ending in its record.
void note_fingerprint(const Fingerprint& fingerprint, const Options& options, InputRecord& record);

}  // namespace cleave
