#pragma once

#include <functional>
#include <memory>
#include <string>

#include "table/log/view.h"
#include "table/table.h"

namespace cleave::delta {

/// The parts of an open table.
struct Access {
  Storage& store;
  Views& views;
  const Control* control;
};

/// Adds one run to a Delta table.
///
/// A local table's lock only makes cleave's own runs wait for each other. What keeps the table
/// whole, against any writer, is that a commit is put under the next number only if that is still
/// free.
class Writer {
 public:
  /// Fills in `entry` and `record` for the table as `view` shows it, or throws.
  using Plan = std::function<void(const View& view, Entry& entry, RunRecord& record)>;

  /// Throws a usage error if the folder holds something else, or a table that cleave cannot write.
  explicit Writer(const Access& access);

  /// The table when the lock was taken.
  [[nodiscard]] const View& view() const { return *first_; }
  [[nodiscard]] Workplace& workplace() { return *workplace_; }

  /// Makes version 0, which has no rows, unless there is a table.
  void create(const Json& metadata);

  /// Plans anew each time that another writer gets in first. `place_data` is called once, when an
  /// entry lists the files, so that `vacuum` can find those of a run that was killed.
  void commit(const Plan& plan, RunRecord& record, const RenderReport& render,
              std::function<void()> place_data = {});

  /// Keeps the record of a run that changes nothing.
  void keep(RunRecord& record, const RenderReport& render);

  /// Returns the files that `choose` picks, once no run under way can bring them into the table.
  std::set<std::string> condemn(const std::function<std::set<std::string>(const View&)>& choose);

 private:
  /// Calls `attempt` with the newest view and a blank entry until it returns true.
  void try_in_turn(const std::function<bool(const View&, Entry&)>& attempt);
  void refuse_condemned(const View& view, const Entry& entry) const;
  bool store_run(const Entry& entry, RunRecord& record, const RenderReport& render);
  bool put_commit(const Snapshot& snapshot, const Entry& entry, const Json& info,
                  std::vector<std::string>& notes);
  void checkpoint_if_due(const View& before, const Change& change, std::vector<std::string>& notes);

  Access access_;
  std::unique_ptr<Workplace> workplace_;
  std::shared_ptr<const View> first_;
};

std::int64_t now_in_milliseconds();

}  // namespace cleave::delta
