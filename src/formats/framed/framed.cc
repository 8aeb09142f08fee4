#include "formats/framed/framed.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "formats/names.h"
#include "types/types.h"

namespace cleave {
namespace {

struct Framing {
  std::size_t prefix_size = 0;
  bool is_big_endian = false;
  std::string marker;
  std::size_t columns = 0;
  std::uint64_t record_limit = 0;

  [[nodiscard]] std::uint64_t length_at(const char* prefix) const {
    std::uint64_t length = 0;
    for (std::size_t at = 0; at < prefix_size; ++at) {
      length = length << 8 |
               static_cast<std::uint8_t>(prefix[is_big_endian ? at : prefix_size - 1 - at]);
    }
    return length;
  }
};

class FrameSplitter final : public Splitter {
 public:
  explicit FrameSplitter(const Framing& framing) : framing_(framing) {}

  std::size_t split(Strip& strip) override {
    fields_.clear();
    const std::size_t size = strip.text.text().size();
    std::size_t at = 0;
    while (at < std::min(strip.stop, size) && strip.rows.size() < strip.most_rows) {
      if (!take_record(strip, at)) return strip.flaws.empty() ? at : size;
      at = strip.rows.back().end;
    }
    return at;
  }

  void fetch(const Strip& /*strip*/, std::size_t field, Cells& cells) override {
    for (std::size_t row = 0; row < cells.count; ++row) {
      const Strip::Row place = fields_[row * framing_.columns + field];
      cells.begins[row] = place.begin;
      cells.sizes[row] = place.end - place.begin;
    }
  }

 private:
  static constexpr std::size_t kShownFrameBytes = 100;

  /// False if the record is broken, or needs more text.
  bool take_record(Strip& strip, std::size_t begin) {
    const std::string_view text = strip.text.text();
    std::size_t at = begin;
    for (std::size_t field = 1; field <= framing_.columns; ++field) {
      if (text.size() - at < framing_.prefix_size) {
        if (!strip.at_end) return false;
        return fail(strip, begin, fmt::format("the file ends before field {}", field));
      }
      const std::uint64_t length = framing_.length_at(&text[at]);
      at += framing_.prefix_size;
      const auto refuse_length = [&](std::string_view fault) {
        return fail(
            strip, begin,
            fmt::format("field {} has a length of {}, {}", field, counted(length, "byte"), fault));
      };
      if (at - begin + length > framing_.record_limit) {
        return refuse_length("which takes the record past --max-record-size");
      }
      if (length > text.size() - at) {
        return strip.at_end && refuse_length("which runs past the end of the file");
      }
      if (!text.substr(at, length).ends_with(framing_.marker)) {
        return refuse_length(fmt::format("and they do not end in '{}'", visible(framing_.marker)));
      }
      fields_.push_back({static_cast<std::uint32_t>(at),
                         static_cast<std::uint32_t>(at + length - framing_.marker.size())});
      at += length;
    }
    strip.rows.push_back({static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(at)});
    return true;
  }

  /// Once a length is in doubt nothing tells where the next record starts, so the fault is fatal.
  static bool fail(Strip& strip, std::size_t begin, std::string reason) {
    // The message must not depend on where the strip ends.
    if (!strip.at_end && strip.text.text().size() - begin < kShownFrameBytes) return false;
    strip.flaws.push_back({.begin = begin,
                           .end = std::min(begin + kShownFrameBytes, strip.text.text().size()),
                           .reason = std::move(reason),
                           .advice = "Check that the file is whole, and that --length-prefix, "
                                     "--delimiter and --schema describe it.",
                           .is_fatal = true});
    return false;
  }

  const Framing& framing_;
  std::vector<Strip::Row> fields_;  // One for each column of each row.
};

/// All fields look alike, so it cannot guess where a record starts.
class Framed final : public FrontEnd {
 public:
  explicit Framed(Framing framing) : framing_(std::move(framing)) {}

  [[nodiscard]] std::unique_ptr<Splitter> new_splitter() const override {
    return std::make_unique<FrameSplitter>(framing_);
  }

  [[nodiscard]] bool splits_between_characters() const override { return false; }

 private:
  Framing framing_;
};

class FramedFormat final : public Format {
 public:
  FramedFormat()
      : Format(
            {.name = "framed", .needs_options = true, .is_binary = true, .is_positional = true}) {}

  [[nodiscard]] bool is_whole(std::string_view /*last_bytes*/) const override { return true; }

  // A contract's columns are not in the options. The planner adds them to the one named here.
  Layout find_layout(Text& /*text*/, std::uint64_t /*end*/, const Options& options) const override {
    const std::size_t columns = std::max<std::size_t>(parse_schema(options.schema).size(), 1);
    return {.names = sniffing::name_columns({}, columns)};
  }

  [[nodiscard]] std::unique_ptr<FrontEnd> open(const FrontEndSetup& setup) const override {
    const Options& options = setup.options;
    if (options.schema.empty() && setup.layout.names == sniffing::name_columns({}, 1)) {
      throw Error(
          ErrorKind::kUsage,
          "--from framed needs --schema with every column, since nothing marks a record's end");
    }
    const std::string& prefix = options.length_prefix;
    return std::make_unique<Framed>(
        Framing{.prefix_size = prefix == "u8" ? 1U : (prefix.starts_with("u16") ? 2U : 4U),
                .is_big_endian = prefix.ends_with("be"),
                .marker = options.in.delimiter.value_or(""),
                .columns = setup.layout.names.size(),
                .record_limit = options.record_size_limit()});
  }
};

}  // namespace

Candidate framed_format(const Options& options) {
  if (options.from != "framed") {
    if (options.length_prefix.empty()) return {};
    throw Error(ErrorKind::kUsage, "--length-prefix needs --from framed");
  }
  refuse_options(options, "--from framed",
                 "regex widths encoding record-end comment header-rows skip skip-footer pad");
  if (options.length_prefix.empty()) {
    throw Error(ErrorKind::kUsage, "--from framed needs --length-prefix, such as u32be");
  }
  return {std::make_shared<FramedFormat>(), true};
}

}  // namespace cleave
