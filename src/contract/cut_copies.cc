#include "contract/cut_copies.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/pipeline.h"

namespace cleave {
namespace {

// Reads a file's content in pieces.
class ContentCursor {
 public:
  ContentCursor(Input& input, const Control* control)
      : text_(input.open({.binary = true, .control = control})), control_(control) {}

  // Shorter than `count` only at the end.
  std::string take(std::size_t count) {
    if (control_ != nullptr) control_->throw_if_cancelled();
    std::string bytes(count, '\0');
    bytes.resize(text_->read_at(offset_, bytes));
    offset_ += bytes.size();
    text_->release(offset_);
    return bytes;
  }

 private:
  std::unique_ptr<Text> text_;
  const Control* control_;
  std::uint64_t offset_ = 0;
};

// Enough of a file to order most without opening them again.
struct Opening {
  std::size_t place = 0;
  std::size_t first_line_hash = 0;
  std::string after_first_line;  // Empty if the file has fewer than two lines.
};

constexpr std::size_t kOpeningBytes = 256;
constexpr std::size_t kComparedBytes = 16 << 10;

Opening opening_of(Input& input, const Control* control) {
  ContentCursor cursor(input, control);
  std::string text;
  std::size_t second = std::string::npos;
  // Past this size, a file that has no line feeds is taken to have records all the same.
  for (std::size_t want = 4 << 10; want <= 1 << 20 && second == std::string::npos; want *= 4) {
    text += cursor.take(want - text.size());
    second = text.find('\n', text.find('\n') + 1);
    if (second == std::string::npos && text.size() < want) return {};
  }
  const std::size_t body = second == std::string::npos ? 0 : text.find('\n') + 1;
  text += cursor.take(kOpeningBytes);
  return {.first_line_hash = std::hash<std::string_view>()({text.data(), body}),
          .after_first_line = text.substr(body, kOpeningBytes)};
}

struct ContentOrder {
  int sign = 0;
  bool is_start = false;  // The first is the start of the second, or equal to it.
};

ContentOrder compare_content(Input& first, Input& second, const Control* control) {
  ContentCursor left(first, control);
  ContentCursor right(second, control);
  while (true) {
    const std::string a = left.take(kComparedBytes);
    const std::string b = right.take(kComparedBytes);
    if (a != b || a.empty()) return {a.compare(b), b.starts_with(a)};
  }
}

}  // namespace

std::map<std::size_t, Input*> find_cut_copies(std::span<Input* const> files, unsigned threads,
                                              const Control* control) {
  std::vector<Opening> openings(files.size());
  parallel_for(threads, files.size(), [&](std::size_t at) {
    if (files[at] != nullptr) openings[at] = opening_of(*files[at], control);
    openings[at].place = at;
  });
  std::erase_if(openings, [](const Opening& each) { return each.after_first_line.empty(); });
  const auto compare = [&](const Opening& a, const Opening& b) {
    return compare_content(*files[a.place], *files[b.place], control);
  };

  // In the order of their bytes, a file stands right before one that starts with it.
  std::ranges::sort(openings, [&](const Opening& a, const Opening& b) {
    if (a.first_line_hash != b.first_line_hash) return a.first_line_hash < b.first_line_hash;
    if (a.after_first_line != b.after_first_line) return a.after_first_line < b.after_first_line;
    const int sign = compare(a, b).sign;
    return sign == 0 ? a.place > b.place : sign < 0;
  });
  std::map<std::size_t, Input*> copies;
  for (std::size_t at = openings.size(); at-- > 1;) {
    const Opening& shorter = openings[at - 1];
    const Opening& longer = openings[at];
    if (longer.after_first_line.starts_with(shorter.after_first_line) &&
        compare(shorter, longer).is_start) {
      const auto further = copies.find(longer.place);
      copies[shorter.place] = further == copies.end() ? files[longer.place] : further->second;
    }
  }
  return copies;
}

}  // namespace cleave
