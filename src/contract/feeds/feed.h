#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "contract/feeds/file_questions.h"
#include "contract/spec/contract.h"

namespace cleave {

/// One input that a run reads: a file, the rest of one, or a partition's new messages.
struct Delivery {
  std::shared_ptr<Input> input;
  InputRecord record;  ///< What enters the ledger.
  Extent extent;       ///< The range to read. The read fills in its end.
};

/// What a run is to load.
struct FeedBatch {
  std::vector<Delivery> deliveries;
  std::vector<std::string> replaced;  ///< The names of the inputs whose rows leave the table.
  /// The locations whose last record has no end, and so may grow. Their rows get data files of
  /// their own, so that a later run can replace them.
  std::set<std::string, std::less<>> open_ended;
  std::vector<BadFile> held;
  std::vector<std::string> notes;
  bool are_files = true;  ///< If so, each delivery must also pass the checks by itself.

  /// Whether a delivery replaces a load whose last record was cut short.
  [[nodiscard]] bool rereads() const {
    return std::ranges::any_of(
        deliveries, [](const Delivery& delivery) { return delivery.record.rereads.has_value(); });
  }
};

/// What a feed must know of the run that it serves.
struct FeedOptions {
  std::vector<std::string> outputs;  ///< Files that the run writes beside its table.
  bool dry_run = false;
  bool follow = false;
  bool on_cluster = false;
  const Control& control;
};

/// The table that a run loads into.
struct Destination {
  const Table& table;
  const TableState& state;
  std::function<std::span<const RunRecord>()> recent_runs;
  Load* load = nullptr;                ///< Null in a dry run.
  FileQuestions* questions = nullptr;  ///< It serves the feed until the next batch.
};

/// The inputs cannot even be listed, as when there are none. No run is recorded for that.
struct ListingFailed final : Error {
  explicit ListingFailed(const Error& cause) : Error(cause) {}
};

/// The feed has learned something that changes the batch, so the attempt must start again.
struct StartOver final : std::exception {};

/// What a run does with a batch that turns out to have no records.
enum class NoRecords : std::uint8_t { kNothingNew, kCheckedLoad, kUncheckedLoad };

/// Where a contract's records come from. For each batch, a run calls these methods in the order
/// below. It starts the batch again if it holds a file back, or if another writer commits first.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Throws for a mistake that can be found before a new table is created.
  virtual void check_before_first_load(const Table& /*table*/, const FileQuestions& /*questions*/) {
  }

  /// The records that the table lacks. Throws a refusal if only the user can decide that.
  virtual FeedBatch next_batch(const Destination& destination) = 0;

  /// Runs on another thread while the deliveries are read. On a cluster it runs after the read,
  /// whose tasks answer the questions that `next_batch` has asked ahead.
  virtual void during_read(FeedBatch& /*batch*/) {}

  /// Completes the record of a delivery that has been read and counted. It runs within
  /// `FileQuestions::for_each`.
  virtual void after_read(Delivery& /*delivery*/, std::vector<std::string>& /*notes*/) {}

  [[nodiscard]] virtual NoRecords without_records(const FeedBatch& batch) const = 0;

  /// Throws, naming the file, if it changed during the read or contradicts what its sender stated.
  virtual void verify(const Delivery& /*delivery*/) const {}

  /// Leaves a bad file out of later batches. Returns false if the file cannot be held back.
  virtual bool hold(const BadFile& /*file*/) { return false; }

  /// Whether the same records can be read again, which those of a pipe cannot.
  [[nodiscard]] virtual bool can_repeat() const { return true; }

  /// Whether another batch is due at once.
  [[nodiscard]] virtual bool has_more() const { return false; }

  /// How often a run that follows this feed looks for a new batch.
  [[nodiscard]] virtual std::chrono::duration<double> poll_interval() const { return {}; }
};

/// Collects refusals that each name a file. The first is thrown, and may make the run start again
/// without its file. The others' files are held back at once, so that one restart is enough.
class FileRefusals {
 public:
  explicit FileRefusals(Feed& feed) : feed_(feed) {}

  void add(const Error& refusal) {
    if (first_) {
      feed_.hold({refusal.place().file, refusal.what()});
    } else {
      first_ = refusal;
    }
  }

  /// Calls `check`, and adds its refusal if it throws one.
  void collect(const std::function<void()>& check) {
    try {
      check();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kRefused) throw;
      add(error);
    }
  }

  void throw_first() const {
    if (first_) throw Error(*first_);
  }

 private:
  Feed& feed_;
  std::optional<Error> first_;
};

// A contract must outlive its feed.

/// The files that the contract's sources match. None of them may be among `options.outputs`.
std::unique_ptr<Feed> file_feed(const Contract& contract, const FeedOptions& options);

/// The records in `path`, which has lines of `cleave rejects` with their text corrected. It takes
/// those that the table still lists, and adapts `contract` to a few records without their files.
std::unique_ptr<Feed> corrected_feed(Contract& contract, const std::string& path,
                                     const FeedOptions& options);

bool reads_topic(const Contract& contract);

/// Takes from a topic, a batch at a time, the messages that a table does not hold yet. Each
/// partition is an input in the table's ledger, whose `begin` and `end` are offsets. The feed
/// throws an I/O error if messages that the table should get are lost. It adapts `contract.reading`
/// to messages.
std::unique_ptr<Feed> kafka_feed(Contract& contract, const FeedOptions& options);

}  // namespace cleave
