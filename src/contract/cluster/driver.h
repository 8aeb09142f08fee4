#pragma once

#include <string>
#include <vector>

#include "contract/cluster/cluster.h"
#include "contract/rows/checking_sink.h"
#include "read/reader.h"

namespace cleave {

/// `read_into(job, sink)` by the tasks of `cluster`, which leaves `sink` and the logs as that
/// would. `files` is the table's sink, to which `sink` hands rows on, or null in a dry run.
/// `locations` are where the inputs were found.
Summary read_on_cluster(Cluster& cluster, const Contract& contract, const ReadJob& job,
                        const std::vector<std::string>& locations, CheckingSink& sink, Sink* files);

}  // namespace cleave
