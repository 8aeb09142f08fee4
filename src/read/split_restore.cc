#include "read/split_restore.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "io/local/local_input.h"
#include "io/locations.h"
#include "read/planner.h"
#include "read/tails.h"

namespace cleave {
namespace {

[[noreturn]] void refuse_other_options() {
  throw Error(ErrorKind::kUsage, "this split was planned with other options");
}

/// A file that was found by its absolute path, under the name that it was planned with.
class RenamedInput final : public Input {
 public:
  RenamedInput(std::string name, std::shared_ptr<Input> input)
      : Input(std::move(name)), input_(std::move(input)) {}

  [[nodiscard]] std::string stamp() const override { return input_->stamp(); }
  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override {
    return input_->stored_size();
  }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    return input_->open_stored(options);
  }
  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override {
    return input_->open(options);
  }

 private:
  std::shared_ptr<Input> input_;
};

/// The first bytes of a local file that has grown. Null if it has gone.
std::shared_ptr<Input> as_planned(const SplitContent::File& file) {
  FoundFile found{file.location};
  if (::stat(found.path.c_str(), &found.status) != 0) return nullptr;
  found.status.st_size = static_cast<off_t>(file.stored_size);
  return local_input(found);
}

}  // namespace

void refuse_changed(const std::string& name) {
  throw Error(ErrorKind::kIo,
              fmt::format("{} has changed since its reading was planned; start the read again",
                          visible(name)),
              {name});
}

std::shared_ptr<Input> SplitFiles::find_again(const SplitContent::File& file) {
  std::shared_ptr<Input> input =
      file.member.empty() ? find_file(file, file.name) : find_member(file);
  const bool has_grown = input && file.may_grow && input->stored_size() > file.stored_size;
  if (has_grown) input = as_planned(file);
  if (!input || input->stored_size() != file.stored_size ||
      (!has_grown && input->stamp() != file.stamp)) {
    refuse_changed(file.name);
  }
  return input->name() == file.name ? input : std::make_shared<RenamedInput>(file.name, input);
}

Inputs SplitFiles::find_all(const SplitContent& split) {
  Inputs inputs;
  for (const SplitContent::File& file : split.files) inputs.push_back(find_again(file));
  return inputs;
}

std::shared_ptr<Input> SplitFiles::find_file(const SplitContent::File& file,
                                             std::string_view name) const {
  const auto has_name = [&](const auto& input) { return input->name() == name; };
  if (file.input < given_.size() && has_name(given_[file.input])) return given_[file.input];
  const auto found = std::ranges::find_if(given_, has_name);
  return found != given_.end() ? *found : locate_files({&file.location, 1})[0].input;
}

std::shared_ptr<Input> SplitFiles::find_member(const SplitContent::File& file) {
  std::shared_ptr<Input>& archive = by_location_[file.location];
  const std::size_t name_size = file.name.size() - file.member.size() - 1;
  if (!archive) archive = find_file(file, std::string_view(file.name).substr(0, name_size));
  return archives_.find(archive, file.member);
}

std::shared_ptr<Shape> restore_shape(const Plan& plan, const SplitContent::FileShape& shape) {
  const auto format = std::ranges::find(plan.formats, shape.format, &Format::name);
  if (format == plan.formats.end()) refuse_other_options();
  auto restored = std::make_shared<Shape>(
      Shape{.layout = shape.layout, .places = shape.places, .group = shape.group});
  restored->layout.format = *format;
  restored->layout.state = (*format)->unpack_state(shape.state);
  return restored;
}

Plan restore_sources(const ReadJob& job, const SplitContent& split) {
  Plan plan = start_plan(job);
  plan.all_names = split.all_names;
  plan.groups = split.groups;
  plan.is_of_split = true;
  plan.has_made_up_names = split.has_made_up_names;
  if (!split.outline.empty()) plan.outline = std::make_shared<const Outline>(split.outline[0]);
  std::vector<std::shared_ptr<Shape>> shapes;
  shapes.reserve(split.shapes.size());
  for (const auto& shape : split.shapes) shapes.push_back(restore_shape(plan, shape));
  for (std::size_t at = 0; at < split.files.size(); ++at) {
    const SplitContent::File& file = split.files[at];
    plan.sources.push_back({.input = job.inputs[at].get(),
                            .shape = shapes.at(file.shape),
                            .end = file.end,
                            .stop = 0});
  }
  for (const Segment& segment : split.segments) {
    Source& source = plan.sources.at(segment.source);
    source.begin = segment.begin;
    source.stop = segment.end;
    source.first_line = segment.first_line;
    if (source.end == kUnknownEnd) await_tail(plan, source);
  }
  return plan;
}

Plan restore_plan(const ReadJob& job, const SplitContent& split) {
  Plan plan = restore_sources(job, split);
  open_shapes(plan);
  if (plan.specs.size() != split.evidence.at(0).size()) refuse_other_options();
  return plan;
}

}  // namespace cleave
