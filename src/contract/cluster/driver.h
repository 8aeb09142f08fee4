#pragma once

#include "contract/checks/counting_log.h"
#include "contract/cluster/executors.h"
#include "contract/rows/table_keys.h"

namespace cleave {

/// What takes the results of a read.
struct ReadTargets {
  CheckingSink& sink;
  StagedSink* files;  ///< The sink to which `sink` passes its rows, or null in a dry run.
  TableKeys& keys;
  CountingLog& rejects;
  CountingLog& repairs;
  Load* load;  ///< Null in a dry run.
};

struct ClusterRead {
  Summary summary;
  KeyRanges merge_ranges;  ///< In a merge, those of the records' keys.
};

/// Does what `read_into(job, sink)` and `TableKeys::settle` do, but in tasks.
ClusterRead read_on_cluster(Executors& executors, const ReadJob& job, const ReadTargets& targets);

}  // namespace cleave
