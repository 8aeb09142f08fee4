#include <iconv.h>

#include "io/helpers.h"

namespace cleave {
namespace {

using namespace std::string_literals;

std::string encoded(std::string text, const std::string& encoding) {
  std::string bytes(4 * text.size() + 16, '\0');
  char* in = text.data();
  char* out = bytes.data();
  std::size_t in_left = text.size();
  std::size_t room = bytes.size();
  iconv_t converter = iconv_open(encoding.c_str(), "UTF-8");
  iconv(converter, &in, &in_left, &out, &room);
  iconv(converter, nullptr, nullptr, &out, &room);
  iconv_close(converter);
  EXPECT_EQ(in_left, 0) << encoding;
  return bytes.substr(0, bytes.size() - room);
}

struct Alphabet {
  std::string encoding;
  std::vector<std::string> pieces;
};

const std::vector<Alphabet> kAlphabets{
    {"GBK", {"林", "珅", "億", "|", "plain ascii text"}},
    {"GB18030", {"林", "😀", "ß", "7", "|"}},
    {"BIG5-HKSCS", {"許", "功", "Ê̄", "\\"}},
    {"CP932", {"表", "ｱ", "①", "\\"}},
    {"EUC-JP", {"表", "ｱ", "é", "a"}},
    {"CP1252", {"é", "€", "abcdefghi"}},
    {"CP1255", {"ש", "ל", "a"}},
    {"ISO-2022-JP", {"表", "示", "a"}},
    {"UTF-16LE", {"上", "😀", "é", "a"}},
    {"UTF-16BE", {"上", "😀", "é", "a"}},
    {"UTF-32LE", {"上", "😀", "a"}},
    {"UTF-32BE", {"上", "😀", "a"}},
};

std::string random_text(const Alphabet& alphabet, std::size_t size, std::mt19937& random) {
  std::string text;
  while (text.size() < size) text += alphabet.pieces[random() % alphabet.pieces.size()];
  return text;
}

TEST(Encodings, LinesDecodeAndLeadBackToTheirBytes) {
  std::mt19937 random(1);
  for (const Alphabet& alphabet : kAlphabets) {
    SCOPED_TRACE(alphabet.encoding);
    std::vector<std::pair<std::size_t, std::size_t>> starts{{0, 0}};
    std::string expected;
    std::string bytes;
    for (int i = 0; i < 600; ++i) {
      // One line spans several blocks, and offers no easy place to cut.
      const std::string line = random_text(alphabet, i == 400 ? 200'000 : random() % 400, random);
      expected += line + '\n';
      bytes += encoded(line + '\n', alphabet.encoding);
      starts.emplace_back(expected.size(), bytes.size());
    }
    const auto text = memory_input("in", bytes)->open({.encoding = alphabet.encoding});
    ASSERT_TRUE(read_all(*text) == expected);
    for (std::size_t i = 1; i < starts.size(); ++i) {
      const auto [begin, raw_begin] = starts[i - 1];
      const auto [end, raw_end] = starts[i];
      text->release(begin);
      const SourceBytes source = text->source_of(begin, end);
      ASSERT_EQ(source.offset, raw_begin);
      ASSERT_TRUE(source.bytes == bytes.substr(raw_begin, raw_end - raw_begin)) << "line " << i;
    }
  }
}

TEST(Encodings, PiecesOfNoiseLeadBackToAllOfIt) {
  std::mt19937 random(2);
  std::string noise(70'001, 'a');
  std::generate(noise.begin() + 4, noise.end(), [&] { return static_cast<char>(random()); });
  for (const Alphabet& alphabet : kAlphabets) {
    const auto text = memory_input("in", noise)->open({.encoding = alphabet.encoding});
    const std::string all = read_all(*text);
    std::string joined;
    for (std::size_t begin = 0, end = 0; begin < all.size(); begin = end) {
      end = std::min(all.find('\n', begin), all.size() - 1) + 1;
      joined += text->source_of(begin, end).bytes;
    }
    EXPECT_TRUE(joined == noise) << alphabet.encoding;
  }
}

TEST(Encodings, SpellingsMarksAndBadBytes) {
  const std::vector<std::array<std::string, 3>> cases{
      {"utf8", "é", "é"},
      {"utf-8-sig", "\xEF\xBB\xBFx", "x"},
      {"latin-1", "\xE9", "é"},
      {"ISO8859_15", "\xA4", "€"},
      {"Windows-1252", "\x80\x81", "€\xFF"},
      {"win1251", "\xFF", "я"},
      {"ascii", "a\x80", "a\xFF"},
      {"gb2312", "\xC1\xD6", "林"},
      {"euc_kr", "\xB0\xA1", "가"},
      {"mac_roman", "\x8E", "é"},
      {"shift_jis", "\x95\\\\~", "表\\~"},
      {"iso2022_jp", "\x1B$BI=\x1B(Bx\x1B$", "表x\xFF$"},
      {"utf-7", "a+AOk-b", "aéb"},
      {"gbk", "\xC1\n\xC1\xD6\xC1", "\xFF\n林\xFF"},
      {"gb18030", "\x81\x30\n", "\xFF\x30\n"},
      {"", "\x84\x31\x95\x33\xC1\xD6", "林"},
      {"", "\xFF\xFEx\0"s, "x"},
      {"utf-16", "\xFE\xFF\0x"s, "x"},
      {"utf-16", "", ""},
      {"utf_16_le", "\xFF\xFEx\0"s, "x"},
      {"", "\xFF\xFE\0\0x\0\0\0"s, "x"},
      {"", "\0\0\xFE\xFF\0\0\0x"s, "x"},
      {"utf-16le", "x\0\0\xD8\n\0y"s, "x\xFF\xFF\n\xFF"},
      {"utf-32be", "\0\x11\0\0\0\0\0\n"s, "\xFF\xFF\xFF\xFF\n"},
      {"", compressed("\xFF\xFEx\0"s, arrow::Compression::ZSTD), "x"},
  };
  for (const auto& [encoding, bytes, text] : cases) {
    EXPECT_EQ(text_of(bytes, encoding), text) << encoding;
  }
}

TEST(Encodings, OffsetsCountTheByteOrderMark) {
  const auto text = trickle("\xFF\xFEx\0\n\0y\0"s, 1)->open({});
  EXPECT_EQ(text->encoding(), "UTF-16LE");
  EXPECT_TRUE(text->has_byte_order_mark());
  EXPECT_EQ(text->source_of(2, 3).offset, 6);
  EXPECT_EQ(text->source_of(2, 3).bytes, "y\0"s);
}

TEST(Encodings, NothingIsGuessed) {
  for (const char* name : {"klingon", "gbk//IGNORE", "-"}) {
    EXPECT_TRUE(mentions(failure_of(ErrorKind::kUsage, [&] { text_of("x", name); }), name));
  }
  EXPECT_TRUE(
      mentions(failure_of(ErrorKind::kData, [] { text_of("x\0"s, "utf-16"); }), "utf-16le"));
  EXPECT_TRUE(mentions(failure_of(ErrorKind::kData, [] { text_of("\xEF\xBB\xBFx", "gbk"); }),
                       "byte order mark of UTF-8"));
}

}  // namespace
}  // namespace cleave
