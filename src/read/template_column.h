#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/reader.h"
#include "templates/template_set.h"

/// `--templates`. A first read of the one column learns the patterns. The reader proper knows
/// nothing of them: its rows get their templates on their way into the sink.
namespace cleave {

inline constexpr std::string_view kTemplateColumn = "template";

struct LearnedTemplates {
  std::vector<std::string> patterns;
  Summary summary;  ///< Of the first read.

  /// Adds that read's time, and what users should know of it.
  void add_to(Summary& total) const;
};

/// The job of the first read, whose only column has the messages.
ReadJob job_for_learning(ReadJob job);

/// A sink for that job. Each start makes a new `learner`.
std::unique_ptr<Sink> learning_sink(std::optional<TemplateLearner>& learner);

/// Does the first read, and leaves its messages' shapes in the learner.
using ReadMessages = std::function<Summary(const ReadJob&, std::optional<TemplateLearner>&)>;

/// Throws a usage error if the result would have two columns named `template`.
LearnedTemplates learn_templates(const ReadJob& job, const ReadMessages& read);

/// The job whose rows `add_templates` takes: it reads the messages whatever `--columns` says.
ReadJob without_templates(ReadJob job);

/// The schema that those rows end up with. The column stands where `--columns` names it, or else
/// after those of the input.
std::shared_ptr<arrow::Schema> with_template_column(const arrow::Schema& schema,
                                                    const Options& options);

/// A sink that adds the column and hands the rows on to `sink`.
std::unique_ptr<Sink> add_templates(Sink& sink, const Options& options,
                                    const std::vector<std::string>& patterns);

}  // namespace cleave
