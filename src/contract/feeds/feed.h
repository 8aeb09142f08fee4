#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "read/reader.h"
#include "table/table.h"

namespace cleave {

/// One input that a run reads.
struct Delivery {
  std::shared_ptr<Input> input;
  InputRecord record;                 ///< What enters the ledger.
  Extent extent;                      ///< The stretch to read. The read fills in its end.
  std::uint64_t earlier_records = 0;  ///< Those before that stretch, which are loaded.
};

/// What a run is to load.
struct Intake {
  std::vector<Delivery> deliveries;
  std::vector<std::string> replaced;  ///< The names of the inputs whose rows leave the table.
  /// The locations whose last record may yet go on. Their rows get data files of their own, so that
  /// a later run can replace them.
  std::set<std::string, std::less<>> may_go_on;
  std::vector<BadFile> held;
  std::vector<std::string> notes;

  /// Whether a delivery replaces a load whose last record was cut short.
  [[nodiscard]] bool rereads() const {
    return std::ranges::any_of(
        deliveries, [](const Delivery& delivery) { return delivery.record.rereads.has_value(); });
  }
};

/// The table that a run loads into.
struct Destination {
  const Table& table;
  const TableState& state;
  std::function<std::span<const RunRecord>()> recent_runs;
  Load* load = nullptr;  ///< Null in a dry run.
};

/// The inputs cannot even be listed, as when there are none. No run is recorded for that.
struct ListingFailed final : Error {
  explicit ListingFailed(const Error& cause) : Error(cause) {}
};

/// The feed now knows better what to give, so the run has to be made again.
struct StartOver final : std::exception {};

/// What it means if the deliveries turn out to have no records.
enum class NoRecords : std::uint8_t { kNothingNew, kCheckedLoad, kUncheckedLoad };

/// Where a contract's records come from: the files of an inbox, or a Kafka topic. A run calls these
/// in the order in which they stand, and starts over if it is overtaken or holds a file back.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Throws for a wrong call that can be told before a new table is made.
  virtual void check_before_first_load(const Table& /*table*/) {}

  /// What the table lacks. Throws a refusal where that is a question for the user.
  virtual Intake take(const Destination& destination) = 0;

  /// Work that can go on while the deliveries are read.
  virtual void beside_read(Intake& /*intake*/) {}

  /// Completes the record of a delivery that has been read and counted.
  virtual void after_read(Delivery& /*delivery*/, std::vector<std::string>& /*notes*/) {}

  [[nodiscard]] virtual NoRecords without_records(const Intake& intake) const = 0;

  /// Throws, naming the file, if what was read is not the delivery that was meant.
  virtual void verify(const Delivery& /*delivery*/) const {}

  /// Leaves a bad file out of what `take` gives from now on. False if this feed does not do that.
  virtual bool hold(const BadFile& /*file*/) { return false; }

  /// Whether `take` may be called again for the same records, as it may not with a pipe.
  [[nodiscard]] virtual bool can_repeat() const { return true; }

  /// Whether another batch is due at once.
  [[nodiscard]] virtual bool has_more() const { return false; }
};

/// Gathers refusals that each name a file. The run starts over without the file of the one that is
/// thrown, so holding the others back at once spares it a start for each.
class FileFaults {
 public:
  explicit FileFaults(Feed& feed) : feed_(feed) {}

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
    } catch (const Error& fault) {
      if (fault.kind() != ErrorKind::kRefused) throw;
      add(fault);
    }
  }

  void throw_first() const {
    if (first_) throw Error(*first_);
  }

 private:
  Feed& feed_;
  std::optional<Error> first_;
};

}  // namespace cleave
