#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/options.h"
#include "io/input.h"
#include "sql/pruned_view.h"
#include "sql/query.h"
#include "sql/scan.h"

namespace cleave::sql {

/// Makes views of the files and tables that a query names. It must outlive the query.
class Catalog {
 public:
  Catalog(Database& database, Options options, std::string scratch_folder, Control* control);

  /// See `FindView`. Raw text is read now, since its types depend on all of it.
  std::string view_of(const std::string& function, const std::string& path);

  /// Chooses the partitions that `query` needs. It must run on `connection` next.
  void prune_for(Connection& connection, const std::string& query);

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<SourceSummary>& summaries() const { return summaries_; }

 private:
  // Each of these four returns a query.
  std::string rows_at(const std::string& view, const std::string& path);
  std::string raw_rows(const std::string& path, const Inputs& inputs);
  std::string mysql_rows(const std::string& location);
  std::string history_rows(const std::string& function, const std::string& path);
  [[nodiscard]] std::string scratch_file(std::string_view extension) const;

  Scans scans_;
  Connection connection_;
  Options options_;
  std::string scratch_folder_;
  Control* control_;
  std::map<std::pair<std::string, std::string>, std::string> views_;
  std::vector<PrunedView> pruned_;
  Inputs inputs_;
  std::vector<SourceSummary> summaries_;
};

}  // namespace cleave::sql
