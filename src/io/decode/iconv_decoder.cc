// iconv takes several nanoseconds a byte, ASCII included, which is many times what parsing takes.
// So it is asked once for each character of one or two bytes, and its answers are kept in a table.

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <map>
#include <mutex>
#include <optional>

#include "io/decode/decoder.h"
#include "io/descriptor.h"

namespace cleave {
namespace {

struct Character {
  enum Outcome : std::uint8_t { kDecoded, kInvalid, kUnfinished };

  [[nodiscard]] std::string_view text() const { return {utf8.data(), text_size}; }

  Outcome outcome = kDecoded;
  std::size_t raw_size = 0;
  std::size_t text_size = 0;  ///< Zero for a sequence that only shifts the state.
  std::array<char, 32> utf8{};
};

class Iconv {
 public:
  explicit Iconv(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) throw_errno("decode", encoding);
  }
  Iconv(const Iconv&) = delete;
  Iconv& operator=(const Iconv&) = delete;
  ~Iconv() { iconv_close(handle_); }

  /// Decodes the first character or shift sequence of `raw`. One that is invalid or unfinished
  /// comes back as a single undecodable byte.
  Character next(std::string_view raw) {
    Character result;
    for (std::size_t size = 1; size <= raw.size() && result.outcome != Character::kInvalid;
         ++size) {
      char* in = const_cast<char*>(raw.data());  // NOLINT: iconv's signature; it does not write.
      std::size_t in_left = size;
      convert(&in, &in_left, result);
      result.raw_size = size - in_left;
      if (result.raw_size > 0) return result;
      if (errno != EINVAL) result.outcome = Character::kInvalid;
    }
    if (result.outcome == Character::kDecoded) result.outcome = Character::kUnfinished;
    return {.outcome = result.outcome, .raw_size = 1, .text_size = 1, .utf8 = {kUndecodable}};
  }

  /// As `next`, but flushes iconv, which otherwise holds back a letter in case an accent follows.
  Character next_flushed(std::string_view raw) {
    Character result = next(raw);
    convert(nullptr, nullptr, result);
    return result;
  }

 private:
  void convert(char** in, std::size_t* in_left, Character& result) {
    char* out = result.utf8.data() + result.text_size;
    std::size_t room = result.utf8.size() - result.text_size;
    iconv(handle_, in, in_left, &out, &room);
    result.text_size = result.utf8.size() - room;
  }

  iconv_t handle_;
};

/// What iconv makes of each byte and each pair of bytes.
class CodeTable {
 public:
  struct Entry {
    std::array<char, 3> utf8{};
    std::uint8_t size = 0;  ///< Zero if the character is too long for the table.
  };

  explicit CodeTable(const std::string& encoding) {
    Iconv converter(encoding);
    for (unsigned byte = 0; byte < 256; ++byte) {
      const char raw = static_cast<char>(byte);
      Character character = converter.next_flushed({&raw, 1});
      // The Shift JIS standard maps 0x5C to the yen sign, but real files mean a backslash by it.
      if (byte < 0x80 && encoding == "SHIFT_JIS") character = {.text_size = 1, .utf8 = {raw}};
      singles_[byte] = entry_of(character);
      const bool leads = character.outcome == Character::kUnfinished;
      if (character.text_size == 0 || (leads && byte < 0x80)) is_stateful_ = true;
      if (byte < 0x80 && character.text() != std::string_view(&raw, 1)) keeps_ascii_ = false;
      if (leads && byte >= 0x80) add_pairs(converter, raw);
    }
  }

  static const CodeTable& of(const std::string& encoding) {
    static std::mutex mutex;
    static std::map<std::string, CodeTable> tables;
    const std::scoped_lock lock(mutex);
    return tables.try_emplace(encoding, encoding).first->second;
  }

  [[nodiscard]] bool is_stateful() const { return is_stateful_; }
  [[nodiscard]] bool keeps_ascii() const { return keeps_ascii_; }
  [[nodiscard]] Entry single(char byte) const { return singles_[static_cast<std::uint8_t>(byte)]; }
  [[nodiscard]] Entry pair(const char* bytes) const { return pairs_[pair_index(bytes)]; }

 private:
  static std::size_t pair_index(const char* bytes) {
    return (static_cast<std::size_t>(bytes[0] & 0x7F) << 8) | static_cast<std::uint8_t>(bytes[1]);
  }

  static Entry entry_of(const Character& character) {
    Entry entry;
    if (character.outcome != Character::kUnfinished && character.text_size <= entry.utf8.size()) {
      entry.size = static_cast<std::uint8_t>(character.text().copy(entry.utf8.data(), 3));
    }
    return entry;
  }

  void add_pairs(Iconv& converter, char lead) {
    for (unsigned trail = 0; trail < 256; ++trail) {
      const std::array raw{lead, static_cast<char>(trail)};
      const Character character = converter.next_flushed({raw.data(), raw.size()});
      if (character.raw_size == 2) pairs_[pair_index(raw.data())] = entry_of(character);
    }
  }

  std::array<Entry, 256> singles_;
  std::array<Entry, std::size_t{128} * 256> pairs_;
  bool keeps_ascii_ = true;
  bool is_stateful_ = false;
};

class TableDecoder final : public Decoder {
 public:
  TableDecoder(std::string encoding, const CodeTable& table)
      : encoding_(std::move(encoding)), table_(table) {}

  [[nodiscard]] std::size_t whole_prefix(std::string_view raw) const override {
    // In none of these encodings is a byte below '0' part of a longer character.
    std::size_t size = raw.size();
    while (size > 0 && static_cast<std::uint8_t>(raw[size - 1]) >= '0') --size;
    std::optional<Iconv> converter;
    while (size + kLongestCharacter <= raw.size())
      size += first(raw.substr(size), converter).raw_size;
    return size;
  }

  std::size_t decode(std::string_view raw, bool /*ends*/, DecodedBlock& out) override {
    out.text.reserve_more(3 * (raw.size() + kCheckpointSpacing));
    std::optional<Iconv> converter;
    for (std::size_t done = 0; done < raw.size();) {
      out.add_checkpoint(done);
      const std::size_t stop = std::min(done + kCheckpointSpacing, raw.size());
      while (done < stop) {
        done = decode_common(raw, done, stop, out.text);
        if (done >= stop) break;
        const Character rare = first(raw.substr(done), converter);
        out.text.append(rare.text());
        done += rare.raw_size;
      }
    }
    return raw.size();
  }

  [[nodiscard]] std::size_t raw_size(std::string_view raw, std::string_view text) const override {
    std::optional<Iconv> converter;
    std::size_t size = 0;
    for (std::size_t made = 0; made < text.size();) {
      if (table_.keeps_ascii() && (raw[size] & 0x80) == 0) {
        ++size;
        ++made;
      } else {
        const Character character = first(raw.substr(size), converter);
        size += character.raw_size;
        made += character.text_size;
      }
    }
    return size;
  }

 private:
  static constexpr std::size_t kLongestCharacter = 8;
  static constexpr std::size_t kWord = sizeof(std::uint64_t);

  /// Decodes from `from` to about `stop`, and returns how far it got: not past a character that
  /// the table lacks, nor into the last bytes, where it could not load whole words.
  std::size_t decode_common(std::string_view raw, std::size_t from, std::size_t stop,
                            ByteBuffer& text) const {
    static_assert(std::endian::native == std::endian::little);
    const char* in = raw.data() + from;
    const char* const end = raw.data() + std::min(stop, raw.size() - std::min(raw.size(), kWord));
    char* const begin = text.reserve_more(3 * (stop - from) + 2 * kWord);
    char* out = begin;
    const CodeTable& table = table_;
    const bool keeps_ascii = table.keeps_ascii();
    while (in < end) {
      if (keeps_ascii && (*in & 0x80) == 0) {
        std::uint64_t high_bits = 0;
        while (true) {
          std::memcpy(&high_bits, in, kWord);
          std::memcpy(out, &high_bits, kWord);
          high_bits &= 0x8080808080808080;
          if (high_bits != 0 || in + kWord >= end) break;
          in += kWord;
          out += kWord;
        }
        const int ascii = std::countr_zero(high_bits) / 8;
        in += ascii;
        out += ascii;
        continue;
      }
      CodeTable::Entry entry = table.single(*in);
      if (entry.size == 0) {
        entry = table.pair(in);
        if (entry.size == 0) break;
        ++in;
      }
      ++in;
      std::memcpy(out, &entry, sizeof entry);
      out += entry.size;
    }
    text.grow(static_cast<std::size_t>(out - begin));
    return static_cast<std::size_t>(in - raw.data());
  }

  /// The first character of `raw`. Opens `converter` if the table does not have it.
  Character first(std::string_view raw, std::optional<Iconv>& converter) const {
    CodeTable::Entry entry = table_.single(raw.front());
    const bool is_pair = entry.size == 0 && raw.size() > 1;
    if (is_pair) entry = table_.pair(raw.data());
    if (entry.size > 0) {
      return {.raw_size = is_pair ? 2U : 1U,
              .text_size = entry.size,
              .utf8 = {entry.utf8[0], entry.utf8[1], entry.utf8[2]}};
    }
    if (!converter) converter.emplace(encoding_);
    return converter->next_flushed(raw);
  }

  std::string encoding_;
  const CodeTable& table_;
};

/// For ISO 2022, UTF-7 and their like, in which escape sequences change what later bytes mean.
class StatefulDecoder final : public Decoder {
 public:
  explicit StatefulDecoder(const std::string& encoding) : converter_(encoding) {}

  [[nodiscard]] bool is_stateful() const override { return true; }

  std::size_t decode(std::string_view raw, bool ends, DecodedBlock& out) override {
    out.add_checkpoint(0);
    std::size_t done = 0;
    while (done < raw.size()) {
      const Character character = converter_.next(raw.substr(done));
      if (character.outcome == Character::kUnfinished && !ends) break;
      out.text.append(character.text());
      done += character.raw_size;
      // A part of a block cannot be decoded again without the state. So add a checkpoint wherever
      // the text and the input differ in length.
      const DecodedBlock::Checkpoint last = out.checkpoints.back();
      if (character.text_size > 0 && done - last.raw != out.text.size() - last.text) {
        out.add_checkpoint(done);
      }
    }
    return done;
  }

  [[nodiscard]] std::size_t raw_size(std::string_view /*raw*/,
                                     std::string_view text) const override {
    return text.size();
  }

 private:
  Iconv converter_;
};

}  // namespace

std::unique_ptr<Decoder> make_iconv_decoder(const std::string& encoding) {
  const CodeTable& table = CodeTable::of(encoding);
  if (table.is_stateful()) return std::make_unique<StatefulDecoder>(encoding);
  return std::make_unique<TableDecoder>(encoding, table);
}

}  // namespace cleave
