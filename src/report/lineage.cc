#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "core/json.h"
#include "io/url.h"
#include "report/monitoring.h"

namespace cleave {
namespace {

constexpr std::string_view kSpecification = "https://openlineage.io/spec";
constexpr std::string_view kProducer = "urn:cleave:" CLEAVE_VERSION;

// Column lineage lists every input for every column, so beyond this many it lists their folders.
constexpr std::size_t kMostInputFiles = 20;

Json facet(std::string_view name, std::string_view version, Json fields) {
  fields["_producer"] = kProducer;
  fields["_schemaURL"] =
      fmt::format("{0}/facets/{1}/{2}.json#/$defs/{2}", kSpecification, version, name);
  return fields;
}

// OpenLineage puts the server in the namespace, and spells S3's keys and Kafka's topics without a
// leading slash. Datasets are matched by name, so Hadoop's s3a is written as s3.
Json dataset(const std::string& name) {
  if (!is_remote(name)) return {{"namespace", "file"}, {"name", name}};
  Url url(name);
  std::string path = name.substr(std::min(name.size(), url.origin().size() + 1));
  if (url.scheme == "s3a") url.scheme = "s3";
  if (url.scheme == "kafka" && url.port.empty()) url.port = "9092";
  if (path.empty() || (url.scheme != "s3" && url.scheme != "kafka")) path.insert(0, "/");
  return {{"namespace", url.origin()}, {"name", path}};
}

std::set<std::string> input_datasets(const RunRecord& record) {
  std::set<std::string> names;
  for (const InputRecord& input : record.inputs) {
    const std::string& spelled = input.location.empty() ? input.name : input.location;
    const auto path = is_remote(spelled) ? std::filesystem::path(spelled)
                                         : std::filesystem::absolute(spelled).lexically_normal();
    const bool is_part = input.is_partition() || record.inputs.size() > kMostInputFiles;
    names.insert(is_part ? path.parent_path() : path);
  }
  return names;
}

Json column_lineage(const RunRecord& record, const std::set<std::string>& inputs) {
  Json fields = Json::object();
  for (const ColumnProfile& column : record.columns) {
    const Json transformation = {
        {"type", "DIRECT"},
        {"subtype", column.transformation.empty() ? "IDENTITY" : "TRANSFORMATION"},
        {"description", column.transformation},
        {"masking", false}};
    Json sources = Json::array();
    for (const std::string& input : inputs) {
      for (const std::string& source : column.sources) {
        sources.push_back(dataset(input));
        sources.back()["field"] = source;
        sources.back()["transformations"] = Json::array({transformation});
      }
    }
    fields[column.name]["inputFields"] = std::move(sources);
  }
  return facet("ColumnLineageDatasetFacet", "1-2-0", {{"fields", std::move(fields)}});
}

Json assertions(const RunRecord& record) {
  Json list = Json::array();
  for (const CheckResult& result : record.checks) {
    list.push_back({{"assertion", result.name},
                    {"success", result.passed},
                    {"severity", result.severity == Severity::kError ? "error" : "warn"},
                    {"expected", result.wanted},
                    {"actual", result.observed}});
    if (!result.column.empty()) list.back()["column"] = result.column;
  }
  return facet("DataQualityAssertionsDatasetFacet", "1-2-0", {{"assertions", std::move(list)}});
}

void describe_output(Json& output, const RunRecord& record, const std::set<std::string>& inputs) {
  Json fields = Json::array();
  for (const ColumnProfile& column : record.columns) {
    fields.push_back({{"name", column.name}, {"type", column.type}});
  }
  Json& facets = output["facets"];
  facets["schema"] = facet("SchemaDatasetFacet", "1-2-0", {{"fields", std::move(fields)}});
  facets["columnLineage"] = column_lineage(record, inputs);
  facets["version"] = facet("DatasetVersionDatasetFacet", "1-0-1",
                            {{"datasetVersion", std::to_string(record.version)}});
  output["outputFacets"]["outputStatistics"] = facet("OutputStatisticsOutputDatasetFacet", "1-0-2",
                                                     {{"rowCount", record.records.loaded},
                                                      {"size", record.bytes_written},
                                                      {"fileCount", record.files_written}});
}

}  // namespace

std::vector<std::string> lineage_events(const RunRecord& record, const std::string& job_namespace) {
  const std::set<std::string> inputs = input_datasets(record);
  Json event = {
      {"eventType", "START"},
      {"eventTime", record.started_at},
      {"producer", kProducer},
      {"schemaURL", fmt::format("{}/2-0-2/OpenLineage.json#/$defs/RunEvent", kSpecification)},
      {"run", {{"runId", record.id}}},
      {"job", {{"namespace", job_namespace}, {"name", record.name()}}},
      {"inputs", Json::array()},
      {"outputs", Json::array({dataset(record.table)})}};
  for (const std::string& name : inputs) event["inputs"].push_back(dataset(name));
  const std::string start = dump(event);

  const bool is_complete = record.succeeded() || record.status == RunStatus::kPublished;
  event["eventType"] = is_complete ? "COMPLETE" : "FAIL";
  event["eventTime"] = utc_text(record.end_time());
  if (!record.checks.empty()) {
    for (Json& input : event["inputs"]) {
      input["inputFacets"]["dataQualityAssertions"] = assertions(record);
    }
  }
  if (record.status == RunStatus::kPublished) describe_output(event["outputs"][0], record, inputs);
  if (!record.succeeded()) {
    event["run"]["facets"]["errorMessage"] =
        facet("ErrorMessageRunFacet", "1-0-1",
              {{"message", record.reason}, {"programmingLanguage", "C++"}});
  }
  return {start, dump(event)};
}

}  // namespace cleave
