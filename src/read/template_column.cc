#include "read/template_column.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "core/arrow_check.h"
#include "core/clock.h"
#include "core/record_log.h"
#include "core/strings.h"
#include "formats/name_index.h"
#include "types/types.h"

namespace cleave {
namespace {

bool is_template_name(const std::string& name) {
  return equals_ignoring_case(name, kTemplateColumn);
}

/// Whether `--columns` leaves the messages out, so that they are read only for their templates.
bool hides_messages(const Options& options) {
  return !options.columns.empty() &&
         std::ranges::none_of(options.columns, [&](const std::string& name) {
           return !is_template_name(name) && equals_ignoring_case(name, options.templates);
         });
}

/// Where the messages are in the rows that are read, and where their templates go.
class TemplatePlaces {
 public:
  TemplatePlaces(const arrow::Schema& schema, const Options& options)
      : messages_(NameIndex(schema.field_names()).find(options.templates)),
        hides_messages_(messages_ && hides_messages(options)) {
    const std::ptrdiff_t read =
        schema.num_fields() - (options.provenance ? 2 : 0) - (hides_messages_ ? 1 : 0);
    const auto named = std::ranges::find_if(options.columns, is_template_name);
    templates_ =
        named == options.columns.end() ? read : std::min(named - options.columns.begin(), read);
  }

  /// None in an input that has no columns at all.
  [[nodiscard]] std::optional<std::size_t> messages() const { return messages_; }

  template <typename Column>
  [[nodiscard]] std::vector<Column> arrange(std::vector<Column> columns, Column templates) const {
    if (hides_messages_) columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(*messages_));
    columns.insert(columns.begin() + templates_, std::move(templates));
    return columns;
  }

 private:
  std::optional<std::size_t> messages_;
  bool hides_messages_;
  std::ptrdiff_t templates_ = 0;
};

class LearningSink final : public Sink {
 public:
  explicit LearningSink(std::optional<TemplateLearner>& learner) : learner_(learner) {}

  [[nodiscard]] SinkNeeds needs() const override { return {.batch_bytes = 128 << 10}; }
  void start(const std::shared_ptr<arrow::Schema>& /*schema*/) override { learner_.emplace(); }
  void finish() override {}

  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<LearningPart>(*learner_);
  }

 private:
  class LearningPart final : public Part {
   public:
    explicit LearningPart(TemplateLearner& learner)
        : learner_(learner), sample_(learner.new_sample()) {}

    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      if (batch->column(0)->type_id() != arrow::Type::STRING) return;
      for (const auto message : arrow::StringArray(batch->column_data(0))) {
        if (message) sample_.add(*message);
      }
    }
    void seal() override { learner_.merge(sample_); }
    void commit() override {}

   private:
    TemplateLearner& learner_;
    TemplateLearner::Sample sample_;
  };

  std::optional<TemplateLearner>& learner_;
};

std::shared_ptr<arrow::Array> templates_of(const arrow::Array& messages, TemplateFinder& finder) {
  arrow::StringBuilder builder;
  check(builder.Reserve(messages.length()));
  if (messages.type_id() == arrow::Type::STRING) {
    const arrow::StringArray texts(messages.data());
    check(builder.ReserveData(texts.total_values_length()));
    for (const auto text : texts) {
      check(text ? builder.Append(finder.find(*text)) : builder.AppendNull());
    }
  } else {
    // A number or a date is all variable.
    for (std::int64_t row = 0; row < messages.length(); ++row) {
      check(messages.IsNull(row) ? builder.AppendNull() : builder.Append(templates::kMask));
    }
  }
  return unwrap(builder.Finish());
}

class TemplateSink final : public Sink {
 public:
  TemplateSink(Sink& sink, Options options, const std::vector<std::string>& patterns)
      : sink_(sink), options_(std::move(options)), set_(patterns) {}

  [[nodiscard]] SinkNeeds needs() const override { return sink_.needs(); }
  void finish() override { sink_.finish(); }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    places_.emplace(*schema, options_);
    schema_ = with_template_column(*schema, options_);
    sink_.start(schema_);
  }

  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<TemplatePart>(*this);
  }

 private:
  class TemplatePart final : public Part {
   public:
    explicit TemplatePart(const TemplateSink& owner)
        : owner_(owner), part_(owner.sink_.new_part()), finder_(owner.set_) {}

    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      const TemplatePlaces& places = *owner_.places_;
      const auto messages = batch->column(static_cast<int>(places.messages().value()));
      part_->append(arrow::RecordBatch::Make(
          owner_.schema_, batch->num_rows(),
          places.arrange(batch->columns(), templates_of(*messages, finder_))));
    }
    void seal() override { part_->seal(); }
    void commit() override { part_->commit(); }
    void store() override { part_->store(); }

   private:
    const TemplateSink& owner_;
    std::unique_ptr<Part> part_;
    TemplateFinder finder_;
  };

  Sink& sink_;
  const Options options_;
  const TemplateSet set_;
  std::optional<TemplatePlaces> places_;
  std::shared_ptr<arrow::Schema> schema_;
};

void refuse_second_template(const std::vector<std::string>& names) {
  const auto taken = std::ranges::find_if(names, is_template_name);
  if (taken == names.end()) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("--templates adds a column 'template', but the input has a column '{}' "
                          "already; leave that one out with --columns",
                          *taken));
}

}  // namespace

void LearnedTemplates::add_to(Summary& total) const {
  total.columns += 1;
  total.passes += summary.passes;
  total.serial_seconds += summary.serial_seconds;
  total.busy_seconds += summary.busy_seconds;
  total.notes.insert(total.notes.end(), summary.notes.begin(), summary.notes.end());
}

ReadJob job_for_learning(ReadJob job) {
  job.options.columns = {job.options.templates};
  job.options.all_text = true;
  job.options.provenance = false;
  job.repairs = nullptr;
  return job;
}

std::unique_ptr<Sink> learning_sink(std::optional<TemplateLearner>& learner) {
  return std::make_unique<LearningSink>(learner);
}

LearnedTemplates learn_templates(const ReadJob& job, const ReadMessages& read) {
  // Bad records are for the second read to report.
  UnusedLog rejects;
  std::vector<Extent> extents = job.extents != nullptr ? *job.extents : std::vector<Extent>();
  ReadJob first = job_for_learning(job);
  first.rejects = &rejects;
  if (job.extents != nullptr) first.extents = &extents;
  first.inspect = [&job](const Input& input, const Layout& layout) {
    if (job.inspect) job.inspect(input, layout);
    const std::vector<std::string>& kept = job.options.columns;
    if (kept.empty() || std::ranges::any_of(kept, is_template_name))
      refuse_second_template(layout.names);
  };
  std::optional<TemplateLearner> last;
  LearnedTemplates learned{.summary = read(first, last)};
  TemplateLearner& learner = last ? *last : last.emplace();

  const auto start = std::chrono::steady_clock::now();
  learned.patterns = learner.learn();
  const double seconds = seconds_since(start);
  learned.summary.serial_seconds += seconds;
  learned.summary.busy_seconds += seconds;
  learned.summary.notes.clear();
  if (learner.is_sampled()) {
    learned.summary.notes.push_back(
        fmt::format("The messages have more than {}, so templates were learned from a sample.",
                    counted(TemplateLearner::kMostShapes, "different shape")));
  }
  return learned;
}

ReadJob without_templates(ReadJob job) {
  Options& options = job.options;
  if (options.templates.empty()) return job;
  const bool adds_messages = hides_messages(options);
  std::erase_if(options.columns, is_template_name);
  if (adds_messages) options.columns.push_back(options.templates);
  options.templates.clear();
  return job;
}

std::shared_ptr<arrow::Schema> with_template_column(const arrow::Schema& schema,
                                                    const Options& options) {
  // A key of JSON may turn up late, and only in the second read.
  refuse_second_template(schema.field_names());
  const TemplatePlaces places(schema, options);
  if (const auto messages = places.messages()) {
    const arrow::Field& field = *schema.fields()[*messages];
    if (field.type()->num_fields() > 0 || field.type()->id() == arrow::Type::BINARY) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("--templates needs a column of text, and '{}' is {}",
                              visible(field.name()), type_name(*field.type())));
    }
  }
  return arrow::schema(
      places.arrange(schema.fields(), arrow::field(std::string(kTemplateColumn), arrow::utf8())),
      schema.metadata());
}

std::unique_ptr<Sink> add_templates(Sink& sink, const Options& options,
                                    const std::vector<std::string>& patterns) {
  return std::make_unique<TemplateSink>(sink, options, patterns);
}

}  // namespace cleave
