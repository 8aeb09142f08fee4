#include "native/source.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/record_log.h"
#include "core/strings.h"
#include "formats/format.h"
#include "formats/name_index.h"
#include "io/locations.h"
#include "read/template_column.h"
#include "types/types.h"

namespace cleave::spark {
namespace {

[[noreturn]] void refuse_header(const Input& input, const std::string& fault) {
  throw Error(ErrorKind::kUsage,
              fmt::format("{}: {}. Set enforceSchema to false to match the schema with the header "
                          "by name, or to true to match by position.",
                          visible(input.name()), fault),
              {input.name()});
}

/// Gives the fields the schema's names in order, as Spark does, unless the header shows that this
/// would mix columns up.
void name_by_position(const std::vector<std::string>& names, bool is_asked, const Input& input,
                      Layout& layout) {
  if (!layout.format->is_positional) return;
  if (layout.has_header && !is_asked) {
    const NameIndex header(layout.names);
    const auto is_there = [&](const std::string& name) { return header.find(name).has_value(); };
    if (names.size() < layout.names.size() && std::ranges::all_of(names, is_there)) return;
    for (std::size_t at = 0; at < names.size(); ++at) {
      const std::size_t found = header.find(names[at]).value_or(at);
      if (found == at) continue;
      refuse_header(input, fmt::format("'{}' is column {} of the schema, but column {} of the file",
                                       visible(names[at]), at + 1, found + 1));
    }
  }
  if (layout.has_header && names.size() < layout.names.size()) {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("{} has {}, but the schema only {}. Declare them all, or name some as "
                    "the header does and leave enforceSchema unset.",
                    visible(input.name()), counted(layout.names.size(), "column"), names.size()),
        {input.name()});
  }
  layout.names = names;
}

void number_like_spark(const Input& /*input*/, Layout& layout) {
  for (std::size_t at = 0; at < layout.names.size(); ++at) {
    if (layout.names[at] == fmt::format("column_{}", at + 1)) {
      layout.names[at] = fmt::format("_c{}", at);
    }
  }
}

ColumnRules rules_for(const std::string& name, const TypePointer& type, const std::string& zone,
                      const std::string& zoneless_format) {
  const bool is_zoned = holds_kind(*type, ColumnKind::kInstant);
  const bool is_zoneless = holds_kind(*type, ColumnKind::kTimestamp);
  if (is_zoned && is_zoneless) {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("column '{}' cannot hold both timestamp and timestamp_ntz", visible(name)));
  }
  // A column that is itself a timestamp is declared without a zone, and gets it from its rules.
  ColumnRules rules{name, is_instant(*type) ? arrow::timestamp(arrow::TimeUnit::MICRO) : type};
  if (is_zoneless) rules.format = zoneless_format;
  if (is_zoned) rules.timezone = zone;
  return rules;
}

/// A table in a catalog has both these options and the schema that they gave it.
void refuse_options_at_odds(const Options& options, const std::vector<std::string>& names,
                            const std::vector<ColumnRules>& rules) {
  const NameIndex index(names);
  const auto agrees = [&](const DeclaredColumn& column) {
    const std::optional<std::size_t> at = index.find(column.name);
    return at ? type_name(*rules[*at].type) == type_name(*column.type) : !options.columns.empty();
  };
  if (std::ranges::all_of(parse_schema(options.schema), agrees) &&
      (options.columns.empty() ||
       std::ranges::equal(options.columns, names, equals_ignoring_case))) {
    return;
  }
  throw Error(ErrorKind::kUsage,
              "the option schema or columns contradicts the job's schema; give only one of them");
}

void declare_columns(SourceJob& source, const Request& request) {
  Options& options = source.job.options;
  // The zone is for each column by itself, since timestamp_ntz has none.
  std::string zone = std::exchange(options.timezone, "");
  if (zone.empty()) zone = request.session_zone;
  std::vector<std::string> names;
  std::vector<std::string> declarations;
  for (const auto& [name, type] : request.columns) {
    if (name == source.corrupt_column) {
      if (type == "string") continue;
      throw Error(
          ErrorKind::kUsage,
          fmt::format("the column for corrupt records, '{}', must be a string", visible(name)));
    }
    if (options.provenance && (name == kSourceFileColumn || name == kSourceLineColumn)) {
      if (type == (name == kSourceFileColumn ? "string" : "bigint")) continue;
      throw Error(ErrorKind::kUsage, "provenance adds _source_file string and _source_line bigint");
    }
    if (!options.templates.empty() && name == kTemplateColumn) {
      if (type == "string") continue;
      throw Error(ErrorKind::kUsage, "templates adds the column template, which is a string");
    }
    const TypePointer declared = parse_spark_type(type);
    source.job.columns.push_back(rules_for(name, declared, zone, source.settings.zoneless_format));
    names.push_back(name);
    declarations.push_back(enclosed(name, '`') + ':' + type_name(*declared));
  }
  if (names.empty() || std::set(names.begin(), names.end()).size() < names.size()) {
    throw Error(ErrorKind::kUsage, "the schema must list the input's columns, each of them once");
  }
  refuse_options_at_odds(options, names, source.job.columns);
  const std::optional<bool> is_by_position = source.settings.is_by_position;
  // With `columns`, the schema describes what is kept, and not the file.
  if (is_by_position.value_or(options.columns.empty())) {
    source.job.rename = std::bind_front(name_by_position, names, is_by_position.has_value());
  }
  options.schema = fmt::to_string(fmt::join(declarations, ","));
  options.columns = std::move(names);
}

void refuse_lost_offsets(const Request& request, const arrow::Schema& schema) {
  for (const auto& [name, type] : request.columns) {
    const auto field = schema.GetFieldByName(name);
    if (!field || !holds_kind(*field->type(), ColumnKind::kInstant)) continue;
    if (!holds_kind(*parse_spark_type(type), ColumnKind::kTimestamp)) continue;
    throw Error(ErrorKind::kData,
                fmt::format("column '{}' has offsets, which timestamp_ntz would lose; declare it "
                            "as timestamp",
                            visible(name)));
  }
}

Inputs find_again(const SourceJob& source, const std::vector<std::string>& names,
                  const FileSearch& search) {
  Inputs inputs;
  for (const SourceFile& file : find_files(source.paths, source.settings, search)) {
    if (inputs.size() < names.size() && file.input->name() == names[inputs.size()]) {
      inputs.push_back(file.input);
    }
  }
  if (inputs.size() == names.size()) return inputs;
  const std::string& name = names[inputs.size()];
  throw Error(ErrorKind::kIo,
              fmt::format("{} has gone since it was listed; load the input again", visible(name)),
              {name});
}

}  // namespace

SourceJob::SourceJob(const Request& request)
    : paths(request.paths),
      settings(read_settings(request.options)),
      job{.options = settings.options,
          .trims_front = settings.trims_front,
          .trims_back = settings.trims_back},
      corrupt_column(settings.corrupt_column.value_or(request.corrupt_column)) {
  const bool may_keep = settings.mode == Mode::kUnsaid || settings.mode == Mode::kPermissive;
  if (!request.columns.empty()) {
    declare_columns(*this, request);
    keeps_bad_records = may_keep && std::ranges::count(request.columns, corrupt_column,
                                                       &Pairs::value_type::first) > 0;
    return;
  }
  if (!settings.zoneless_format.empty()) {
    throw Error(ErrorKind::kUsage, "timestampNTZFormat needs a schema; use timestampFormat");
  }
  if (settings.numbers_like_spark && job.options.schema.empty()) job.rename = number_like_spark;
  keeps_bad_records = may_keep && (settings.corrupt_column || (settings.mode == Mode::kPermissive &&
                                                               job.options.rejects.empty()));
}

ReadJob SourceJob::for_task() const {
  ReadJob own = job;
  own.inputs = whole_files(locate_files(locations_for_tasks(paths)));
  own.options.threads = 1;
  return own;
}

SourcePlan plan_source(const Request& request, const std::vector<std::string>& files,
                       std::optional<std::uint64_t> limit, SplitGoal goal,
                       const FileSearch& search) {
  SourceJob source(request);
  UnusedLog rejects;
  source.job.inputs = find_again(source, files, search);
  source.job.spellings = request.spellings;
  // The files of rejects are named after the splits, so other splits would list a record twice.
  if (Options& options = source.job.options; !options.limit && options.rejects.empty()) {
    options.limit = limit;
  }
  if (source.takes_bad_records()) source.job.rejects = &rejects;
  // The driver reports how many records are bad, and the schema can depend on it.
  goal.always_checks = source.takes_bad_records();
  SourcePlan result{plan_splits(source.job, goal, search.run)};
  const arrow::Schema& schema = *result.plan.schema;
  refuse_lost_offsets(request, schema);
  for (const auto& field : schema.fields()) {
    result.columns.emplace_back(field->name(), type_name(*field->type(), TypeSystem::kSpark));
  }
  const bool is_needed = source.settings.corrupt_column || result.plan.summary.counts.rejected > 0;
  if (!source.keeps_bad_records || !is_needed) return result;
  if (NameIndex(schema.field_names()).find(source.corrupt_column)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the input has a column '{}' already; choose another name with "
                            "columnNameOfCorruptRecord",
                            visible(source.corrupt_column)));
  }
  result.columns.emplace_back(source.corrupt_column, "string");
  return result;
}

}  // namespace cleave::spark
