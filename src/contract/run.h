#pragma once

#include <functional>
#include <string>
#include <vector>

#include "contract/spec/contract.h"
#include "core/record_log.h"
#include "table/model/run_record.h"

namespace cleave {

class Cluster;

struct RunJob {
  ContractSource contract;
  std::vector<std::string> inputs;  ///< In place of `source_path`.
  Options options;                  ///< Its resources and `provenance` win over the contract's.
  bool dry_run = false;             ///< Read and check, but leave no trace and tell nobody.
  std::string report;               ///< A further place for the HTML report.
  Control* control = nullptr;
  Cluster* cluster = nullptr;  ///< Reads, checks and writes in place of this process.
  bool follow = false;         ///< Load a Kafka topic's new messages until cancelled or refused.
};

/// Lets a drill see what becomes of each record.
struct RunWatchers {
  std::function<void(const sql::Evaluated&)> rows;  ///< Called from any thread.
  std::function<void(const LoggedRecord&)> reject;
  /// Also if the run then throws as `failed`. A job that follows a topic ends a run for each batch.
  std::function<void(const RunRecord&)> end;
};

/// Loads the job's contract, with the job's options laid over it.
Contract contract_for(const RunJob& job);

/// The job's inputs, for a drill.
Inputs inputs_for(const Contract& contract, const RunJob& job);

/// Reads, cleans, checks and publishes. A refusal is a record with that status; a wrong contract,
/// failed I/O and a limit are errors.
RunRecord run_contract(const Contract& contract, const RunJob& job,
                       const RunWatchers& watchers = {});

}  // namespace cleave
