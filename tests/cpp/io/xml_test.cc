#include "io/xml.h"

#include <gtest/gtest.h>

namespace cleave {
namespace {

using namespace std::string_view_literals;

std::string key_in(std::string_view xml) {
  const XmlDocument document = parse_xml(xml);
  EXPECT_EQ(document.error, "") << xml;
  return document.root.text_of("Key");
}

std::string declared_as(const std::string& encoding, const std::string& key) {
  return "<?xml version='1.0' encoding='" + encoding + "'?><Key>" + key + "</Key>";
}

TEST(Xml, ResolvesEntitiesAndCdataAndSkipsComments) {
  EXPECT_EQ(key_in("<Key>a&amp;&#233;&#x6797;</Key>"), "a&é林");
  EXPECT_EQ(key_in("<a><!-- <Key>old</Key> --><Key>x<![CDATA[<&>]]><!-- y --> </Key></a>"),
            "x<&> ");
  EXPECT_EQ(key_in("<!DOCTYPE Key [<!ENTITY host 'nn1'>]><Key>&host;:80</Key>"), "nn1:80");
}

TEST(Xml, DropsNamespacePrefixes) {
  EXPECT_EQ(key_in("<a xmlns='urn:a' xmlns:s='urn:s'><s:Key id='1'>x</s:Key></a>"), "x");
  EXPECT_EQ(parse_xml("<xi:include xl:href='a&amp;b'/>").root.attributes.at("href"), "a&b");
}

TEST(Xml, ReadsTheDeclaredEncoding) {
  EXPECT_EQ(key_in(declared_as("ISO-8859-1", "\xE9")), "é");
  EXPECT_EQ(key_in(declared_as("windows-1252", "\x80")), "€");
  EXPECT_EQ(key_in(declared_as("GBK", "\xC1\xD6")), "林");
  EXPECT_EQ(key_in(declared_as("utf-16", "林")), "林");
  EXPECT_EQ(key_in("\xEF\xBB\xBF" + declared_as("utf8", "林")), "林");
  EXPECT_EQ(parse_xml("\xFF\xFE<\0a\0>\0\x97\x67<\0/\0a\0>\0"sv).root.text, "林");
  EXPECT_EQ(parse_xml(declared_as("runes", "")).error, "line 1: unknown encoding 'runes'");
}

TEST(Xml, SaysWhereItIsMalformedAndKeepsWhatCameBefore) {
  const XmlDocument document = parse_xml("<a><Code>Busy</Code>\n<b></a>");
  EXPECT_EQ(document.error, "line 2: mismatched tag");
  EXPECT_EQ(document.root.text_of("Code"), "Busy");
  for (const char* text : {"", "Bad Gateway", "<a>", "<a>&nbsp;</a>", "<a>\xFF</a>", "<a/><b/>"}) {
    EXPECT_TRUE(parse_xml(text).error.starts_with("line 1: ")) << text;
  }
  EXPECT_NE(parse_xml(declared_as("GBK", "\xC1")).error, "");
}

TEST(Xml, RefusesEndlessNesting) {
  std::string xml;
  for (int depth = 0; depth < 100'000; ++depth) xml += "<a>";
  EXPECT_EQ(parse_xml(xml).error, "line 1: nested too deeply");
}

}  // namespace
}  // namespace cleave
