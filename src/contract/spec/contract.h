#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "contract/spec/inbox_policy.h"
#include "core/control.h"
#include "core/options.h"
#include "core/secrets.h"
#include "core/setting.h"
#include "read/reader.h"
#include "report/monitoring.h"
#include "sql/evaluator.h"
#include "table/table.h"

namespace cleave {

enum class ExtraColumns : std::uint8_t { kRefuse, kKeep, kDrop };

/// One of `quality_rules`.
struct Rule {
  enum class Kind : std::uint8_t { kRows, kUnique, kRowCount, kChange };

  std::string name;
  Kind kind = Kind::kRows;
  Severity severity = Severity::kError;
  double threshold = 1;
  std::string wording;    ///< For the record, and so free of secrets.
  Setting terms;          ///< What stands under the key that names its kind.
  std::size_t check = 0;  ///< For `kRows`: its place in `Program::checks`.
};

class Trailer;

struct Contract {
  Setting settings;  ///< All of it, checked and with variables filled in.
  Secrets secrets;
  std::string hash;
  std::string source_id;

  std::vector<std::string> sources;
  InboxPolicy inbox;
  Options reading;  ///< With the limits on memory and threads.
  std::vector<ColumnRules> columns;
  ExtraColumns extra_columns = ExtraColumns::kRefuse;
  std::shared_ptr<const Trailer> trailer;  ///< Null without that key.

  sql::Program program;
  std::vector<Rule> rules;
  std::vector<Setting> column_uses;  ///< Each name of a column that a key other than SQL holds.

  std::string table_path;
  LoadPlan plan;
  std::vector<TableColumn> table_columns;  ///< Set by a run whose rows must fit earlier ones.
  Spellings table_spellings;               ///< The same.
  std::optional<std::chrono::duration<double>> time_limit;
  Monitoring monitoring;
};

/// Where a contract and the changes to it come from.
struct ContractSource {
  std::string location;                ///< A file or a URL.
  std::vector<std::string> overrides;  ///< Files or URLs of YAML, laid over it in order.
  std::vector<std::string> settings;   ///< `key.key=value`, laid over those.
  std::vector<std::string> headers;    ///< `Name: value`, for fetching the URLs.
};

/// Throws a usage error with the line of the first mistake. Mistakes in SQL and in the names of
/// columns are found when a run starts, before it reads.
Contract load_contract(const ContractSource& source, const Control* control = nullptr);

/// The contract that had these `settings`, for work on its rows: it knows no paths and no secrets.
Contract contract_from(Setting settings);

/// The reading and the storing that the contract asks for, each with its share of the limits. The
/// job has no inputs yet.
ReadJob read_job(const Contract& contract, RecordLog& rejects, RecordLog& repairs,
                 Control& control);
LoadPlan storing_plan(const Contract& contract);

/// Numbers the names that differ from another only in case, since no table can hold both. Those of
/// `stay` are left as they are.
void tell_names_apart(std::vector<std::string>& names, const std::set<std::string>& stay);

/// Fills `rules`, `program.checks` and `column_uses` from `quality_rules`.
void add_rules(Contract& contract);

}  // namespace cleave
