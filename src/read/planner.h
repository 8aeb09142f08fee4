#pragma once

#include "formats/plan.h"

namespace cleave {

/// With a `surveyor`, this process opens only the few inputs that it takes samples from.
Plan make_plan(const ReadJob& job, const Surveyor* surveyor = nullptr);

/// A plan with its formats and declared columns, and no sources yet. Part of `make_plan`.
Plan start_plan(const ReadJob& job);

/// Finds each input's layout and the range of its records. Part of `make_plan`.
void find_sources(Plan& plan);

/// The same for one of them. With `Plan::has_many_files`, the first must have been found before.
void find_source(Plan& plan, std::size_t number);

/// Describes the columns, and opens each shape on the text of its first source. Needs `all_names`
/// and each shape's `places`. Part of `make_plan`.
void open_shapes(Plan& plan);

/// Whether some record is likely to raise a question that a layout has left open.
bool expects_question(const Plan& plan);

/// Makes the plan again, because a record has raised such a question.
void plan_with_answers(Plan& plan);

/// Plans the columns again, because the records have more keys than `plan.outline`.
void plan_with_outline(Plan& plan, Outline outline);

}  // namespace cleave
