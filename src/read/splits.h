#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/reader.h"

/// One read, divided among processes. The splits in order give exactly the types, rows, rejects,
/// repairs and line numbers of `read_into`.
namespace cleave {

/// How to divide. Sizes are bytes of text. Small files share a split, and compressed or transcoded
/// ones stay whole.
struct SplitGoal {
  std::uint64_t most_bytes = 128 << 20;
  std::uint64_t least_bytes = 4 << 20;
  unsigned parallelism = 1;    ///< Aim for a multiple of this many splits.
  bool always_checks = false;  ///< Make the checking pass even if types and cuts do not need it.
};

struct SplitPlan {
  std::shared_ptr<arrow::Schema> schema;
  /// If not, no record was read: the summary has no counts, and bad records are yet to be met.
  bool is_checked = false;
  Summary summary;
  /// At least one. Each holds all that planning learned: a few hundred bytes, and any templates.
  std::vector<std::string> splits;
};

/// Reads the inputs once, without keeping values, to settle the types and find where records
/// start. The logs get no records, but without `job.rejects` a bad record is an error here.
/// `job.extents` and `job.inspect` work as in `read_into`.
SplitPlan plan_splits(const ReadJob& job, const SplitGoal& goal);

/// Reads one split into `sink`, from a single `Sink::start` up to but without `Sink::finish`.
///
/// `job` has the options and columns that were planned with. The split finds any of its files that
/// are not among the job's inputs. `columns` are the wanted places in the plan's schema, by default
/// all; a record that is bad in another column is still bad. Throws if a file has changed,
/// but not if a local one that was planned with `extents` has grown: the planner checks its start.
///
/// `after_file`, which needs `columns`, is called when the sink has all rows of a file, and none of
/// the next.
Counts read_split(const ReadJob& job, std::string_view split, Sink& sink,
                  const std::optional<std::vector<int>>& columns = std::nullopt,
                  const std::function<void()>& after_file = {});

/// Those of `locations` whose files a split cannot find, since it holds no user, password or query.
std::vector<std::string> locations_for_tasks(std::vector<std::string> locations);

/// The places among the planned inputs of the files that a split reads, in order.
std::vector<std::size_t> inputs_of(std::string_view split);

}  // namespace cleave
