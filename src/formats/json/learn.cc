// `Walker::learn`: adds to an outline from tokens that are known to be valid.
#include "formats/json/walker.h"

namespace cleave::json {

// Null if the values there are text anyway.
Outline* Walker::outline_at(const Node& node, Outline& records) const {
  if (node.parent == nullptr) return &records;
  Outline* parent = outline_at(*node.parent, records);
  if (parent == nullptr) return nullptr;
  Outline& own = node.parent->item == &node ? parent->item() : parent->member(node.key, source_);
  return own.is_opaque ? nullptr : &own;
}

Token Walker::learn_member(Outline& object, Token token, const std::optional<std::string>& prefix,
                           std::size_t depth) {
  if (object.is_opaque) return tokens.skip(token + 2, 0);
  FieldTree::Span cell;
  tokens.read_key(token, cell);
  Outline& member = object.member(tokens.view(cell), source_);
  std::optional<std::string> path;
  if (prefix) path = *prefix + member.key + ".";
  token = learn_value(member, token + 2, path, depth + 1);
  if (depth > 0 && object.members.size() > kMostStructKeys) object.make_opaque();
  if (depth == 0 && object.members.size() > kMostKeys) refuse_too_many_keys(object);
  return token;
}

// `prefix` is given where the value could be for one of a log's columns.
Token Walker::learn_value(Outline& outline, Token token, const std::optional<std::string>& prefix,
                          std::size_t depth) {
  const bool is_object = tokens.at(token) == '{';
  const bool is_scalar = !is_object && tokens.at(token) != '[';
  const auto key = prefix ? log_key_for(prefix->substr(0, prefix->size() - 1)) : std::nullopt;
  if (key && (is_scalar || key->form == LogKey::Form::kAnyMessage)) outline.is_spelling = true;
  if (is_scalar) {
    if (key) return token + 1;
    constexpr std::size_t kLongestExample = 64;
    Scalar scalar;
    tokens.read_scalar(token, scalar);
    const Kind kind = kind_of(scalar);
    if (outline.kinds == 0 && kind != kNull && scalar.cell.size <= kLongestExample) {
      outline.example = tokens.view(scalar.cell);
    }
    outline.add_kinds(kind);
    return token + 1;
  }
  outline.add_kinds(is_object ? kObject : kArray);
  if (depth >= kMostTypedDepth) outline.make_opaque();
  if (outline.is_opaque) return tokens.skip(token, 0);
  if (tokens.at(token + 1) == (is_object ? '}' : ']')) return token + 2;
  do {
    token = is_object ? learn_member(outline, token + 1, prefix, depth)
                      : learn_value(outline.item(), token + 1, std::nullopt, depth + 1);
  } while (tokens.at(token) == ',');
  return token + 1;
}

void Walker::learn(Outline& records, std::uint64_t source) {
  source_ = source;
  for (const Unknown& one : new_keys_) {
    Outline* outline = outline_at(*one.node, records);
    if (outline == nullptr) continue;
    tokens.rewind();
    if (one.is_member) {
      learn_member(*outline, one.token, one.node->prefix, one.node->depth);
    } else {
      learn_value(*outline, one.token, one.is_left_over ? std::nullopt : one.node->prefix,
                  one.node->depth);
    }
  }
}

}  // namespace cleave::json
