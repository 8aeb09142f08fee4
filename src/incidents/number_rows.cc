#include "incidents/number_rows.h"

#include <algorithm>

namespace cleave::incidents {
namespace {

sql::Settings settings_for(const Options& options, const std::string& folder,
                           const Control* control) {
  constexpr std::uint64_t kMemoryPerThread = 64 << 20;  // What DuckDB needs to sort and to spill.
  const std::uint64_t memory = std::max(*options.memory / 5 * 2, kMemoryPerThread);
  return {.threads = std::min<unsigned>(options.thread_count(), memory / kMemoryPerThread),
          .memory = memory,
          .spill_folder = folder + "/spill",
          .control = control,
          .is_bare = true};
}

}  // namespace

StoreDatabase::StoreDatabase(const Store& source, const Options& options, const std::string& folder,
                             const Control* control)
    : store(source), database_(settings_for(options, folder, control)) {}

NumberRows::NumberRows(sql::Connection& connection, const std::string& query)
    : statement_(connection, query),
      rows_(statement_, sql::Rows::kStreamed),
      width_(rows_.schema()->num_fields()) {}

std::span<const std::int64_t> NumberRows::next() {
  if (taken_ == numbers_.size()) {
    const auto batch = rows_.next(1);
    if (batch == nullptr) return {};
    const auto rows = static_cast<std::size_t>(batch->num_rows());
    numbers_.resize(rows * width_);
    taken_ = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      const auto* values = batch->column_data(static_cast<int>(column))->GetValues<std::int64_t>(1);
      for (std::size_t row = 0; row < rows; ++row) numbers_[row * width_ + column] = values[row];
    }
  }
  return std::span(numbers_).subspan(std::exchange(taken_, taken_ + width_), width_);
}

}  // namespace cleave::incidents
