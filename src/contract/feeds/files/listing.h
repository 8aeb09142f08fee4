#pragma once

#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>
#include <vector>

#include "contract/feeds/file_questions.h"
#include "contract/feeds/files/file_names.h"
#include "contract/feeds/files/inbox.h"
#include "contract/feeds/files/inbox_file.h"
#include "contract/spec/contract.h"
#include "io/archive/archive.h"

namespace cleave {

/// The inbox at one moment, compared with the ledger.
class Listing {
 public:
  Listing(const Ledger& loaded, FileNames& file_names, std::vector<LocatedFile> files,
          FileQuestions& file_questions, unsigned threads, const Control* control);

  /// Fills `candidates` and `copies`. Unless `is_append`, every input is a candidate. An archive is
  /// replaced by its members, and is opened only if one of them may have something new.
  void select_candidates(const InboxFilter& filter, bool is_append);

  /// Finds a file that still starts with all that was `loaded`, under the same name or another, or
  /// returns null. Sets `fingerprint`, with the hashes of the prefixes of these `sizes`.
  [[nodiscard]] std::shared_ptr<Input> find_again(const InputRecord& loaded,
                                                  std::set<std::uint64_t> sizes,
                                                  Fingerprint& fingerprint,
                                                  const Control* control) const;

  const Ledger& ledger;
  FileNames& names;
  FileQuestions& questions;
  std::vector<InboxFile> candidates;  ///< The inputs that have to be opened.
  KnownCopies copies;
  /// The archives that were opened, as `KnownFiles` keeps them.
  std::map<std::string, KnownFiles::Archive> opened_archives;
  /// The members of those that hold nothing new, each with the hash of the part that has its rows.
  std::vector<std::pair<std::shared_ptr<Input>, std::string_view>> loaded_members;

 private:
  struct Unknown;

  /// If the file is known to hold nothing new, notes it as present and returns the hash of the part
  /// that has its records. `input` is null for a member of an archive that was not opened.
  std::string_view note_if_loaded(const InputRecord& record, const std::shared_ptr<Input>& input);
  bool note_if_all_loaded(const InputRecord& archive, const std::string& pick,
                          const InboxFilter& filter);
  void add_candidate(const std::shared_ptr<Input>& input, InputRecord record);
  void add_members(const Unknown& archive, const InboxFilter& filter, bool is_append);

  /// The file or member that the ledger knows by this name, or null. It is the same object each
  /// time, as `FileQuestions` requires.
  [[nodiscard]] std::shared_ptr<Input> find_named(const std::string& name,
                                                  const Control* control) const;

  std::vector<LocatedFile> files_;
  Inputs inputs_;
  unsigned threads_;
  std::unordered_set<const LoadedInput*> present_;
  std::unordered_set<const Input*> taken_;  // Several picks may lead to one archive or member.
  std::multimap<std::string_view, std::string> unopened_copies_;  // Names, for the null `copies`.

  mutable Archives archives_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<Input>> found_by_name_;
};

// new_files.cc

/// Whether the first lines of the candidates show that none overlaps another or a loaded file, and
/// each ends with a record end. Their hashes are then not needed before the read.
bool are_clearly_new(const Listing& listing, const Options& options, const Control* control);

// inspection.cc

/// Opens the candidates and finds out which are ready and, in mode `append`, how they overlap with
/// the ledger and each other. `wait_left` is how long the run will still wait for a file to become
/// quiet. Unless `hashes_all`, a file that needs no comparing is left to be hashed during the read.
void inspect_files(Listing& listing, const Contract& contract,
                   std::chrono::duration<double> wait_left, bool hashes_all,
                   const Control* control);

/// Puts a file's size, hash, marks and ending in its record.
void note_fingerprint(const Fingerprint& fingerprint, InputRecord& record);

}  // namespace cleave
