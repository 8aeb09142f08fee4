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

/// A task of `read_in_ranges` whose rows count.
struct AcceptedRead {
  std::size_t task = 0;  ///< Its place among all tasks that were run, counted over all calls.
  /// Add this to the lines of its rows, rejects and repairs. A task that starts within a file reads
  /// no other file, and cannot know its first line. For any other task this is 0.
  std::uint64_t line_shift = 0;
};

struct SplitPlan {
  std::shared_ptr<arrow::Schema> schema;
  /// If not, no record was read: the summary has no counts, and bad records are yet to be met.
  bool is_checked = false;
  Summary summary;
  /// At least one. Each holds all that planning learned: a few hundred bytes, and any templates.
  std::vector<std::string> splits;
  /// From `read_in_ranges`: for each split, the task that has read just its records.
  std::vector<AcceptedRead> reads;
};

/// Returns what `run_survey` gives for each task, in order. Tasks may run anywhere, and any number
/// of times. They hold no secret of a URL, but a result may quote a bad record.
using RunSurveys = std::function<std::vector<std::string>(const std::vector<std::string>& tasks)>;

/// Has tasks sniff the inputs and read them once, without keeping values, to settle the types and
/// find where records start. This process reads only samples. But it does all the work itself if
/// there is no `run`, or if the inputs fit the smallest split, and it reads the rows of a `limit`.
///
/// The logs get no records, but without `job.rejects` a bad record is an error here. `job.extents`
/// and `job.inspect` work as in `read_into`.
SplitPlan plan_splits(const ReadJob& job, const SplitGoal& goal, const RunSurveys& run = {});

/// Does one task of a plan. `job` is as for `read_split`, but needs no logs. A fault of the input
/// is part of the result, and the planner throws it. Only failed I/O and cancelling throw here.
std::string run_survey(const ReadJob& job, std::string_view task);

/// Returns what `run_read` gives for each task, in order. Their sinks will get `schema`.
using RunReads = std::function<std::vector<std::string>(
    const std::shared_ptr<arrow::Schema>& schema, const std::vector<std::string>& tasks)>;

/// Plans and reads at once, for a caller that can throw a task's rows away. Each task guesses where
/// its first record starts, and takes the types from a sample. A task that guessed wrong is run
/// again, and so are all if a type has to widen. Usually the input is read just once.
///
/// Only the tasks in `SplitPlan::reads` count, and their lines need a shift. So if the rows' lines
/// are stored or computed with, use `plan_splits`. Requires that the job has no `limit`.
SplitPlan read_in_ranges(const ReadJob& job, const SplitGoal& goal, const RunSurveys& run_surveys,
                         const RunReads& run_reads);

/// Does one task of `read_in_ranges`. `job` and `sink` are as for `read_split`. Errors are treated
/// as by `run_survey`, even the sink's. The sink of a task that does not count may never start.
std::string run_read(const ReadJob& job, std::string_view task, Sink& sink);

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
