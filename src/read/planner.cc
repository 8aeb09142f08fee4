#include "read/planner.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "core/strings.h"
#include "formats/list.h"
#include "formats/name_index.h"
#include "io/archive/archive.h"
#include "read/chunk_reader.h"
#include "read/front_end_recipe.h"
#include "read/spellings.h"
#include "read/typed_columns.h"
#include "types/types.h"

namespace cleave {
namespace {

constexpr std::size_t kMostPlanNotes = 12;
constexpr std::size_t kMostHeads = 12;
constexpr std::uint64_t kFirstHeadBytes = 4 << 10;
constexpr std::uint64_t kHeadBytes = 512 << 10;

void add_once(std::vector<std::string>& remarks, const std::string& remark) {
  if (remarks.size() < kMostPlanNotes && std::ranges::count(remarks, remark) == 0) {
    remarks.push_back(remark);
  }
}

std::vector<ColumnRules> declared_rules(const ReadJob& job) {
  if (!job.columns.empty()) return job.columns;
  std::vector<ColumnRules> rules;
  std::unordered_set<std::string> names;
  for (DeclaredColumn& column : parse_schema(job.options.schema)) {
    if (!names.insert(column.name).second) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("--schema names '{}' twice", visible(column.name)));
    }
    rules.push_back({std::move(column.name), std::move(column.type)});
  }
  return rules;
}

/// How many fields the records of a file without a header have. That is one for each column of the
/// schema, unless the file ends before optional ones.
std::size_t count_fields(const Source& source, const std::vector<ColumnRules>& rules,
                         const Options& options) {
  const Layout& layout = source.shape->layout;
  // Where records have surplus fields, only the schema tells how many columns there are.
  if (!options.absorb.empty()) return rules.size();
  const bool is_width_sure = !options.pad && !options.rejoin && source.input->messages() == nullptr;
  // What looks like a delimiter at the end of each record may precede an empty column.
  const std::size_t seen = layout.names.size() + (layout.trailing_delimiter ? 1 : 0);
  std::size_t count = rules.size();
  while (is_width_sure && count > seen && rules[count - 1].is_optional) --count;
  return std::max(count, layout.names.size());
}

/// Names the fields of a file without a header from the schema, unless that uses `column_N`.
/// Returns whether it did.
bool name_by_position(const Source& source, const std::vector<ColumnRules>& rules,
                      const Options& options) {
  Layout& layout = source.shape->layout;
  const NameIndex made_up(layout.names);
  const auto is_made_up = [&](const ColumnRules& rule) {
    return made_up.find(rule.name) || (rule.is_optional && rule.name.starts_with("column_"));
  };
  const auto was_renamed = [&](const ColumnRules& rule) {
    return !rule.feed_names.empty() && made_up.find(rule.name);
  };
  if (layout.has_header || layout.names.empty() || !layout.names[0].starts_with("column_") ||
      std::ranges::all_of(rules, is_made_up) || std::ranges::any_of(rules, was_renamed)) {
    return false;
  }
  const std::size_t count = count_fields(source, rules, options);
  layout.unseen_fields = count - std::min(count, layout.names.size());
  layout.names.resize(count);
  for (std::size_t at = 0; at < std::min(count, rules.size()); ++at) {
    layout.names[at] = rules[at].name;
  }
  return true;
}

/// The names that the job asks for, and those of its inputs that have no row of units.
NameIndex wanted_names(const Plan& plan) {
  const auto has_units = [](const Source& one) { return !one.shape->layout.bare_names.empty(); };
  if (std::ranges::none_of(plan.sources, has_units)) return {};
  NameIndex wanted(plan.job.options.columns);
  for (const ColumnRules& rule : plan.rules) {
    for (const std::string& name : rule.all_names()) wanted.add(name);
  }
  for (const Source& source : plan.sources) {
    if (has_units(source)) continue;
    for (const std::string& name : source.shape->layout.names) {
      if (!wanted.find(name)) wanted.add(name);
    }
  }
  return wanted;
}

/// Fills `plan.groups`, in the order of the inputs, and sets each shape's `group`.
void group_by_dialect(Plan& plan) {
  const Shape* previous = nullptr;
  for (const Source& source : plan.sources) {
    Shape& shape = *source.shape;
    if (std::exchange(previous, &shape) == &shape || shape.is_empty()) continue;
    const std::string name = dialect_name(shape.layout, plan.job.options);
    shape.group = std::ranges::find(plan.groups, name, &DialectGroup::name) - plan.groups.begin();
    if (shape.group == plan.groups.size()) {
      plan.groups.push_back({.name = name, .first_file = source.input->name()});
    }
    std::string& delimiters = plan.groups[shape.group].delimiters;
    const std::string& delimiter = shape.layout.dialect.delimiter;
    if (delimiters.find(delimiter) == std::string::npos) delimiters += delimiter;
  }
  if (plan.groups.empty()) plan.groups.emplace_back();
}

class Planner {
 public:
  explicit Planner(Plan& plan) : plan_(plan), options_(plan.job.options), rules_(plan.rules) {}

  void match_shapes() {
    std::unordered_set<const Shape*> seen;
    std::vector<const Source*> first_users;
    const NameIndex wanted = wanted_names(plan_);
    for (const Source& source : plan_.sources) {
      Layout& layout = source.shape->layout;
      const bool is_first_user = seen.insert(source.shape.get()).second;
      if (is_first_user) {
        drop_unwanted_units(layout, wanted);
        layout.format->name_fields(plan_, source);
      }
      if (is_first_user && !layout.names.empty()) {
        const bool is_named = name_by_position(source, rules_, options_);
        if (first_users.empty()) {
          plan_.has_made_up_names =
              !layout.has_header && !is_named && layout.names[0] == "column_1";
        }
        first_users.push_back(&source);
      }
      if (!plan_.job.inspect) continue;
      plan_.job.inspect(*source.input, layout.format->layout_to_inspect(plan_, source));
    }
    for (const Source* source : first_users) match_names(*source, *first_users[0]);
    for (const ColumnRules& rule : rules_) {
      if (first_users.empty() || (rule.is_optional && !all_.find(rule.name))) all_.add(rule.name);
    }
    if (first_users.empty()) {
      for (const DeclaredColumn& column : plan_.job.expected) {
        if (!all_.find(column.name)) all_.add(column.name);
      }
    }
    plan_.all_names = all_.names();
  }

  void open_shapes() {
    all_ = NameIndex(plan_.all_names);
    describe_columns();
    const std::vector<std::size_t> chosen = choose_columns();
    for (const Source& source : plan_.sources) {
      const Shape& shape = *source.shape;
      if (!shape.front_end && (!shape.places.empty() || shape.format().has_keys))
        open_shape(source, chosen);
    }
    plan_typed_columns(plan_);
  }

 private:
  /// Compares the columns of `shape` with the first `known`, which are those of earlier files.
  [[nodiscard]] bool differs_only_in_optional(const Shape& shape, std::size_t known) const {
    for (std::size_t column = 0; column < all_.names().size(); ++column) {
      if (column < known && std::ranges::count(shape.places, column) > 0) continue;
      const auto rule = std::ranges::find(rules_, all_.names()[column], &ColumnRules::name);
      if (rule == rules_.end() || !rule->is_optional) return false;
    }
    return true;
  }

  /// Adds the columns of `source` to those of the files before it.
  void match_names(const Source& source, const Source& first) {
    Shape& shape = *source.shape;
    const std::size_t known = all_.names().size();
    const std::vector<std::optional<std::size_t>> columns = all_.match(shape.layout.names);
    for (std::size_t field = 0; field < columns.size(); ++field) {
      const std::optional<std::size_t>& column = columns[field];
      shape.places.push_back(column ? *column : all_.add(shape.layout.names[field]));
    }
    const bool is_unnamed = !shape.layout.has_header || !first.shape->layout.has_header;
    const std::size_t shared = columns.size() - (all_.names().size() - known);
    const bool differs = shared < known || shared < shape.places.size();
    if (known > 0 && (shared == 0 || (is_unnamed && differs && !options_.pad &&
                                      !differs_only_in_optional(shape, known)))) {
      throw Error(ErrorKind::kData,
                  fmt::format("the columns of {} cannot be matched by name with those of {}. If "
                              "the files have no header, use --header-rows 0; if they hold "
                              "different tables, read them apart.",
                              visible(source.input->name()), visible(first.input->name())),
                  {source.input->name()});
    }
    for (const std::string& said : shape.layout.assumptions) add_once(plan_.assumptions, said);
    for (const std::string& said : shape.layout.notes) add_once(plan_.notes, said);
  }

  void describe_columns() {
    // `--null price=-1` is for one column, if there is one of that name.
    std::vector<std::string> shared_nulls;
    columns_.resize(all_.names().size());
    for (const std::string& marker : options_.in.nulls) {
      const std::size_t cut = marker.find('=');
      const auto column =
          cut == std::string::npos ? std::nullopt : all_.find(marker.substr(0, cut));
      column ? columns_[*column].nulls.push_back(marker.substr(cut + 1))
             : shared_nulls.push_back(marker);
      if (!column && cut != std::string::npos) {
        add_once(plan_.notes, fmt::format("--null '{}' names no column, so all of it is the marker",
                                          visible(marker)));
      }
    }
    if (options_.in.is_database() ||
        (shared_nulls.empty() && !plan_.formats.back()->is_binary && !plan_.is_typed() &&
         !plan_.outline && options_.in.preset != "spark" &&
         !std::ranges::all_of(plan_.sources, &Source::is_sheet))) {
      shared_nulls.emplace_back("\\N");
    }
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      specs_.push_back(
          {all_.names()[at], options_.all_text ? arrow::utf8() : nullptr, plan_.settings});
      columns_[at].nulls.insert(columns_[at].nulls.end(), shared_nulls.begin(), shared_nulls.end());
    }
    for (const ColumnRules& rule : rules_) apply(rule, all_.require(rule.name, "the schema"));
    for (const DeclaredColumn& column : plan_.job.expected) {
      const auto at = all_.find(column.name);
      if (!at) continue;
      specs_[*at].expected = column.type;
      if (!plan_.job.keeps_expected_types) continue;
      const bool is_listed = std::ranges::count(rules_, column.name, &ColumnRules::name) > 0;
      specs_[*at].on_misfit = is_listed ? OnMisfit::kReject : OnMisfit::kWidenNumbers;
    }
    for (const auto& format : plan_.formats) format->describe_columns(plan_, specs_);
    const bool has_text =
        !plan_.is_typed() && std::ranges::any_of(plan_.sources, [](const Source& source) {
          return !source.shape->places.empty();
        });
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      if (options_.trim || columns_[at].cleaner || !columns_[at].nulls.empty())
        specs_[at].example = "";
      const auto& declared = specs_[at].declared;
      if (declared && specs_[at].parts.empty() && has_text) refuse_unless_flat(*declared);
    }
  }

  void apply(const ColumnRules& rule, std::size_t at) {
    specs_[at].name = rule.name;
    if (rule.type) specs_[at].declared = rule.type;
    if (!rule.format.empty()) {
      auto settings = std::make_shared<ValueSettings>(*plan_.settings);
      settings->date_format = settings->timestamp_format =
          std::make_shared<TimeFormat>(rule.format);
      specs_[at].settings = std::move(settings);
    }
    if (!rule.timezone.empty()) {
      auto settings = std::make_shared<ValueSettings>(*specs_[at].settings);
      settings->zone = std::make_shared<TimeZone>(rule.timezone);
      specs_[at].settings = std::move(settings);
    }
    columns_[at].nulls.insert(columns_[at].nulls.end(), rule.nulls.begin(), rule.nulls.end());
    columns_[at].cleaner = rule.cleaner;
    columns_[at].nullable = rule.nullable;
  }

  [[nodiscard]] std::vector<std::size_t> all_in_expected_order() const {
    std::vector<std::size_t> order;
    std::vector<bool> is_placed(columns_.size());
    const auto place = [&](std::size_t at) {
      if (!is_placed[at]) order.push_back(at);
      is_placed[at] = true;
    };
    for (const DeclaredColumn& column : plan_.job.expected) {
      if (const auto at = all_.find(column.name)) place(*at);
    }
    for (std::size_t at = 0; at < columns_.size(); ++at) place(at);
    return order;
  }

  std::vector<std::size_t> choose_columns() {
    std::vector<std::size_t> chosen;
    for (const std::string& name : options_.columns) {
      if (all_.names().empty()) break;
      chosen.push_back(
          all_.require(name, name == options_.templates ? "--templates" : "--columns"));
      if (std::ranges::count(chosen, chosen.back()) > 1) {
        throw Error(ErrorKind::kUsage, fmt::format("--columns names '{}' twice", visible(name)));
      }
    }
    if (options_.columns.empty()) chosen = all_in_expected_order();
    for (const std::size_t at : chosen) {
      plan_.specs.push_back(specs_[at]);
      plan_.columns.push_back(columns_[at]);
    }
    return chosen;
  }

  [[nodiscard]] std::optional<FieldTest> declared_test(std::size_t column) const {
    const ColumnSpec& spec = specs_[column];
    // `--all-text` says how to load a column, not what it holds.
    const auto is_this = [&](const ColumnRules& rule) {
      return rule.type && rule.name == spec.name;
    };
    const bool needs_tests = options_.rejoin || options_.absorb == "auto";
    if (!needs_tests || !spec.declared || std::ranges::none_of(rules_, is_this))
      return std::nullopt;
    if (!arrow::is_fixed_width(spec.declared->id())) return FieldTest();
    return [spec, nulls = columns_[column].nulls](std::string_view text) {
      return is_null_word(trim(text)) || can_hold(spec, trim(text)) ||
             std::ranges::count(nulls, text) > 0;
    };
  }

  void open_shape(const Source& source, const std::vector<std::size_t>& chosen) {
    Shape& shape = *source.shape;
    FrontEndRecipe setup{plan_.job, shape.layout, *source.input, source.end};
    std::vector<std::optional<std::size_t>> field_of_column(columns_.size());
    for (std::size_t field = 0; field < shape.places.size(); ++field) {
      const std::size_t column = shape.places[field];
      field_of_column[column] = field;
      setup.declared_tests.push_back(declared_test(column));
    }
    if (shape.format().has_keys || shape.layout.typed) {
      setup.outline = plan_.outline;
      setup.columns.resize(shape.places.size());
      for (const std::size_t column : chosen) {
        if (const auto field = field_of_column[column]) setup.columns[*field] = specs_[column];
      }
    }
    const bool may_go_unread = plan_.surveyor != nullptr && plan_.number_of(source) > 0;
    shape.front_end = may_go_unread ? open_on_first_use(std::move(setup)) : setup.open();
    for (const std::size_t column : chosen) {
      shape.fields.push_back(field_of_column[column]);
      // Logs are expected to differ in what they hold.
      if (field_of_column[column] || shape.layout.is_log) continue;
      add_once(plan_.notes,
               fmt::format("{} has no column '{}', which is null in its rows",
                           visible(source.input->name()), visible(specs_[column].name)));
    }
  }

  Plan& plan_;
  const Options& options_;
  const std::vector<ColumnRules>& rules_;

  // Every column of the inputs, before `--columns` chooses.
  NameIndex all_;
  std::vector<ColumnSpec> specs_;
  std::vector<ColumnPlan> columns_;
};

void forget_columns(Plan& plan) {
  plan.specs.clear();
  plan.columns.clear();
  plan.assumptions.clear();
  plan.notes.clear();
}

/// Adds the keys in the first `size` bytes of `sources` to the plan. Returns whether any were new.
bool read_heads(Plan& plan, std::span<const std::size_t> sources, std::uint64_t size) {
  const Typing typing(plan);
  const GuessedStarts none;
  const PassSetup setup{.plan = plan, .typing = typing, .guessed_starts = none, .is_sample = true};
  Outline outline = *plan.outline;
  bool grew = false;
  for (const std::size_t number : sources) {
    const Source& source = plan.sources[number];
    Chunk chunk{{{number, source.begin, source.begin + size, nullptr, source.begin}},
                plan.job.options.limit.value_or(UINT64_MAX)};
    chunk.only_finds_keys = true;
    ChunkReader(setup).read(chunk);
    grew |= outline.merge(chunk.new_keys);
  }
  if (grew) plan_with_outline(plan, std::move(outline));
  return grew;
}

/// Learns the keys of the first records of a few sources, so that one pass is usually enough.
void outline_heads(Plan& plan) {
  std::vector<std::size_t> sources;
  for (std::size_t at = 0; at < plan.sources.size(); ++at) {
    const Source& source = plan.sources[at];
    if (source.begin == source.end) continue;
    if (source.shape->format().has_keys) sources.push_back(at);
    if (plan.job.options.limit) break;
  }
  if (sources.empty()) return;
  const std::size_t count = std::min(sources.size(), kMostHeads);
  for (std::size_t at = 0; at < count; ++at) sources[at] = sources[at * sources.size() / count];
  sources.resize(count);
  // Records with nothing new are walked much faster, so the first look is short.
  read_heads(plan, {sources.data(), 1}, kFirstHeadBytes);
  while (read_heads(plan, sources, kHeadBytes / count) &&
         plan.sources[sources[0]].shape->layout.is_log) {
  }
}

void plan_columns(Plan& plan) {
  settle_layout_orders(plan);
  group_by_dialect(plan);
  for (const auto& format : plan.formats) format->unite_layouts(plan);
  Planner(plan).match_shapes();
  open_shapes(plan);
  outline_heads(plan);
}

}  // namespace

void open_shapes(Plan& plan) { Planner(plan).open_shapes(); }

Plan start_plan(const ReadJob& job) {
  Plan plan{.job = job, .formats = formats_for(job.options), .rules = declared_rules(job)};
  plan.settings = std::make_shared<const ValueSettings>(ValueSettings::from(job.options));
  return plan;
}

Plan make_plan(const ReadJob& job, const Surveyor* surveyor) {
  Plan plan = start_plan(job);
  plan.surveyor = surveyor;
  plan.spellings = job.spellings.value_or(Spellings());
  try {
    find_sources(plan);
    for (const auto& format : plan.formats)
      format->review_layouts(plan, [&] { find_sources(plan); });
    plan_columns(plan);
  } catch (const Error& error) {
    // Archives often hold several tables, or a README beside the data.
    const bool is_about_text =
        error.kind() == ErrorKind::kData || error.kind() == ErrorKind::kRefused;
    const std::string advice = is_about_text ? advice_to_pick(job.inputs, error.place().file) : "";
    if (advice.empty()) throw;
    const std::string_view cause = error.what();
    throw Error(error.kind(),
                fmt::format("{}{} {}", cause, cause.ends_with('.') ? "" : ".", advice),
                error.place());
  }
  return plan;
}

bool expects_question(const Plan& plan) {
  return std::ranges::any_of(plan.formats,
                             [&](const auto& format) { return format->expects_question(plan); });
}

void plan_with_answers(Plan& plan) {
  for (const auto& format : plan.formats) format->answer_questions(plan);
  find_sources(plan);
  forget_columns(plan);
  plan.groups.clear();
  plan.outline.reset();
  plan_columns(plan);
}

void plan_with_outline(Plan& plan, Outline outline) {
  refuse_too_many_keys(outline);
  for (const auto& format : plan.formats) format->adapt_outline(plan, outline);
  plan.outline = std::make_shared<const Outline>(std::move(outline));
  for (const Source& source : plan.sources) {
    source.shape->front_end.reset();
    source.shape->places.clear();
    source.shape->fields.clear();
  }
  forget_columns(plan);
  Planner(plan).match_shapes();
  open_shapes(plan);
}

}  // namespace cleave
