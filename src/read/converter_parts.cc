// The part of `Converter` for columns that have parts: structs, arrays and maps from JSON.
#include <numeric>

#include "column/container_builder.h"
#include "read/converter.h"

namespace cleave {

std::unique_ptr<ColumnBuilder> Converter::builder_for(const ColumnDecision& decision) {
  if (decision.parts.empty()) return make_builder(decision.parser);
  auto builder = std::make_unique<ContainerBuilder>(decision.parser);
  for (const ColumnDecision& part : decision.parts) builder->parts.push_back(builder_for(part));
  return builder;
}

void Converter::append_nested(const Work& work, const Target& target) {
  static const FieldTree absent;
  const auto& field = work.shape.fields[target.column];
  const FieldTree* tree = field ? work.splitter.tree(*field) : &absent;
  Slots slots{is_bad_.empty() ? std::vector<std::uint32_t>(cells_.count) : good_rows_};
  if (is_bad_.empty()) std::iota(slots.numbers.begin(), slots.numbers.end(), 0);
  slots.rows = slots.numbers;
  if (tree == nullptr) {
    for (std::size_t cell = 0; cell < cells_.count; ++cell) {
      if (!cells_.is_null(cell)) handle_misfit(work, target, cell, slots.rows[cell]);
    }
    std::fill_n(cells_.sizes.begin(), cells_.count, 0);
  }
  append_container(work, target, tree == nullptr ? absent : *tree, slots);
}

// `cells_` has the containers.
void Converter::append_container(const Work& work, const Target& target, const FieldTree& tree,
                                 const Slots& slots) {
  auto& builder = static_cast<ContainerBuilder&>(target.builder);
  const bool has_items = target.spec.source_kind != SourceKind::kStructs;
  Slots items;
  builder.lengths.assign(has_items ? cells_.count : 0, 0);
  for (std::size_t cell = 0; has_items && cell < cells_.count; ++cell) {
    const std::uint32_t slot = slots.numbers[cell];
    if (cells_.is_null(cell) || slot >= tree.item_ends.size()) continue;
    const std::uint32_t first = slot == 0 ? 0 : tree.item_ends[slot - 1];
    builder.lengths[cell] = tree.item_ends[slot] - first;
    if (items.rows.empty()) {
      items.numbers.reserve(tree.item_ends.back());
      items.rows.reserve(tree.item_ends.back());
    }
    for (std::uint32_t item = first; item < tree.item_ends[slot]; ++item) {
      items.numbers.push_back(item);
      items.rows.push_back(slots.rows[cell]);
    }
  }
  builder.append(cells_, keeps_values_ ? work.growth : 1, misfits_);

  const Slots& inner = has_items ? items : slots;
  const std::uint32_t* numbers = inner.numbers.data();
  const bool is_dense = inner.numbers.empty() || inner.numbers.back() + 1 == inner.numbers.size();
  for (std::size_t at = 0; at < builder.parts.size(); ++at) {
    const Target part{target.column,
                      target.spec.parts[at],
                      target.decision.parts[at],
                      target.assumed.parts[at],
                      target.evidence.parts[at],
                      *builder.parts[at]};
    if (!needs_look(part)) continue;
    static const FieldTree absent;
    const FieldTree& values = at < tree.parts.size() ? *tree.parts[at] : absent;
    cells_.resize(inner.numbers.size());
    is_dense ? values.fetch(cells_, std::identity())
             : values.fetch(cells_, [numbers](std::size_t cell) { return numbers[cell]; });
    part.spec.parts.empty() ? append_scalars(work, part, inner.rows)
                            : append_container(work, part, values, inner);
  }
}

}  // namespace cleave
