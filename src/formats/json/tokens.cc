#include "formats/json/tokens.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <new>

#include "core/strings.h"

namespace cleave::json {
namespace {

const std::uint8_t* as_bytes(const char* text) {
  return reinterpret_cast<const std::uint8_t*>(text);
}

}  // namespace

Tokens::Tokens() {
  if (simdjson::get_active_implementation()->create_dom_parser_implementation(0, 1, indexer_)) {
    throw std::bad_alloc();
  }
}

Tokens::~Tokens() = default;

void Tokens::start(std::string_view text) {
  all_ = text;
  made_size_ = 0;
}

Token Tokens::index(std::size_t begin, std::size_t end) {
  text_ = all_.data() + begin;
  base_ = static_cast<std::uint32_t>(begin);
  size_ = static_cast<std::uint32_t>(end - begin);
  next_escape_ = 0;
  if (indexer_->capacity() < size_ && indexer_->set_capacity(size_ + size_ / 4)) {
    throw std::bad_alloc();
  }
  const simdjson::error_code fault =
      indexer_->stage1(as_bytes(text_), size_, simdjson::stage1_mode::regular);
  if (fault == simdjson::SUCCESS) return indexer_->structural_indexes.get();
  fault_at_ = fault == simdjson::UNCLOSED_STRING ? size_ : 0;
  reason_ = "a string has a control character, such as a tab, that is not escaped";
  return nullptr;
}

Token Tokens::fail(Token token, std::string_view wanted) {
  fault_at_ = *token;
  wanted_ = wanted;
  reason_.clear();
  return nullptr;
}

Token Tokens::fail_because(Token token, std::string reason) {
  fault_at_ = *token;
  reason_ = std::move(reason);
  return nullptr;
}

std::string Tokens::explain(std::uint32_t begin, std::uint32_t end) const {
  if (ran_past(end)) return "the record ends before its object does";
  if (!reason_.empty()) return reason_;
  return fmt::format("the JSON is not valid: at byte {}, '{}' stands in place of {}",
                     fault_at_ - begin + 1, visible({text_ + fault_at_, end - fault_at_}, 16),
                     wanted_);
}

// JSON has no NaN and no infinity, but Python and Jackson write them.
bool Tokens::is_number(std::string_view text) {
  const auto take = [&](std::string_view any) {
    const bool is_there = !text.empty() && any.find(text[0]) != std::string_view::npos;
    text.remove_prefix(is_there ? 1 : 0);
    return is_there;
  };
  const auto take_digits = [&] {
    const auto count = std::ranges::find_if_not(text, is_digit) - text.begin();
    text.remove_prefix(count);
    return count > 0;
  };
  if (text == "NaN") return true;
  take("-");
  if (text == "Infinity") return true;
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return text.empty();
}

char* Tokens::room_for(std::size_t size) {
  const std::size_t needed = made_size_ + size + simdjson::SIMDJSON_PADDING;
  if (made_.size() < needed) made_.resize(needed + needed / 2);
  return made_.data() + made_size_;
}

FieldTree::Span Tokens::make_cell(std::string_view text) {
  std::ranges::copy(text, room_for(text.size()));
  made_size_ += text.size();
  return {static_cast<std::uint32_t>(all_.size() + made_size_ - text.size()),
          static_cast<std::uint32_t>(text.size())};
}

bool Tokens::unescape(Token token, std::uint32_t end, FieldTree::Span& cell) {
  if (next_escape_ <= *token) {
    next_escape_ = std::min<std::size_t>(std::string_view(text_, size_).find('\\', *token), size_);
  }
  if (next_escape_ >= end) return true;
  next_escape_ = end;
  auto* out = reinterpret_cast<std::uint8_t*>(room_for(cell.size));
  const std::uint8_t* out_end = indexer_->parse_string(as_bytes(text_ + *token + 1), out, false);
  if (out_end == nullptr) {
    const bool is_surrogate = indexer_->parse_string(as_bytes(text_ + *token + 1), out, true);
    fail_because(token, is_surrogate ? "a string has a \\u escape that is no character, such as "
                                       "half of a surrogate pair"
                                     : "a string has a backslash that starts no JSON escape");
    return false;
  }
  cell = {static_cast<std::uint32_t>(all_.size() + made_size_),
          static_cast<std::uint32_t>(out_end - out)};
  made_size_ += cell.size;
  return true;
}

bool Tokens::read_key(Token token, FieldTree::Span& cell) {
  Scalar key;
  if (at(token) != '"') return fail(token, "a key in double quotes") != nullptr;
  if (!read_scalar(token, key)) return false;
  cell = key.cell;
  return at(token + 1) == ':' || fail(token + 1, "a colon") != nullptr;
}

Token Tokens::skip(Token token, std::size_t depth) {
  const bool is_object = at(token) == '{';
  if (!is_object && at(token) != '[') {
    Scalar scalar;
    const std::size_t kept = made_size_;
    const bool is_valid = read_scalar(token, scalar);
    made_size_ = kept;
    return is_valid ? token + 1 : nullptr;
  }
  if (depth >= kMostDepth) {
    return fail_because(token, fmt::format("values are nested more than {} deep", kMostDepth));
  }
  const char close = is_object ? '}' : ']';
  if (at(token + 1) == close) return token + 2;
  do {
    FieldTree::Span key;
    if (is_object && !read_key(token + 1, key)) return nullptr;
    token = skip(token + (is_object ? 3 : 1), depth + 1);
    if (token == nullptr) return nullptr;
  } while (at(token) == ',');
  return at(token) == close ? token + 1
                            : fail(token, is_object ? "a comma or '}'" : "a comma or ']'");
}

}  // namespace cleave::json
