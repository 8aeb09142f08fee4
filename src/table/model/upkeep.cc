#include "table/model/upkeep.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/pipeline.h"
#include "core/strings.h"
#include "io/local/real_path.h"
#include "io/url.h"
#include "table/folder/spare_folder.h"
#include "table/model/json.h"

namespace cleave {

std::string real_folder(const std::string& path) {
  if (path.empty()) throw Error(ErrorKind::kUsage, "the table's name is empty");
  std::error_code fault;
  const auto real = real_path(without_file_scheme(path), fault);
  if (fault) throw_fault("open", path, fault);
  if (!real.has_filename()) throw Error(ErrorKind::kUsage, "the root folder cannot be a table");
  return real;
}

void refuse_foreign_folder(const std::string& path) {
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' exists and was not written by cleave, so it is left alone; name "
                          "a new or empty folder",
                          visible(path)),
              {.file = path});
}

void refuse_empty_rollback(const std::string& table) {
  throw Error(
      ErrorKind::kUsage,
      fmt::format("'{}' is at version 0, so there is nothing to roll back", visible(table)));
}

void refuse_number(const std::string& table, std::string_view noun, std::uint64_t asked,
                   std::uint64_t last) {
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' has no {} {}; the last is {}. See `cleave history`", visible(table),
                          noun, asked, last));
}

std::vector<std::string> faults_of(const Storage& storage,
                                   const std::vector<const DataFile*>& files,
                                   const LocateFile& locate, const Control* control) {
  std::vector<std::string> faults(files.size());
  const auto inspect = [&](std::size_t at) {
    if (control != nullptr) control->throw_if_cancelled();
    if (const auto damage = damage_of(storage, locate(*files[at]), *files[at])) {
      faults[at] = fmt::format("'{}' {}", visible(files[at]->path), *damage);
    }
  };
  if (storage.is_local()) {
    parallel_for(Options().thread_count(), files.size(), inspect);
  } else {
    storage.for_each(files.size(), inspect);
  }
  std::erase(faults, "");
  return faults;
}

Verification verify_files(const TableState& state, const Storage& table, const Control* control) {
  Verification result{.version = state.version, .files = state.files.size()};
  std::vector<const DataFile*> files;
  for (const auto& [name, file] : state.files) {
    files.push_back(&file);
    result.bytes += file.size;
  }
  result.faults = faults_of(table, files, &DataFile::path, control);
  return result;
}

void LogReader::read_run(std::uint64_t run, const std::set<std::string>& left_out) const {
  const std::string log = run_file(run, kind == LogKind::kRejects ? kRejectsFile : kRepairsFile);
  const auto pass = [&](std::string_view line) {
    if (left_out.empty() || !left_out.contains(Json::parse(line).value("file", ""))) {
      take(run, line);
    }
  };
  std::string line;
  storage.read(log, [&](std::string_view bytes) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; line.clear()) {
      pass(line.append(bytes.substr(0, end)));
      bytes.remove_prefix(end + 1);
    }
    line += bytes;
  });
  if (!line.empty()) pass(line);
}

void LogReader::read_held(const TableState& state,
                          const std::function<Change(std::uint64_t run)>& change_of) const {
  std::map<std::uint64_t, std::set<std::string>> held;
  for (const LoadedInput& input : state.inputs) {
    for (const std::uint64_t loaded : input.runs) held[loaded].insert(input.last.name);
  }
  for (const auto& [loaded, names] : held) {
    std::set<std::string> withdrawn;
    for (const InputRecord& input : change_of(loaded).inputs) {
      if (!names.contains(input.name)) withdrawn.insert(input.location);
    }
    read_run(loaded, withdrawn);
  }
}

}  // namespace cleave
