#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/strings.h"
#include "templates/template_set.h"

namespace cleave {
namespace {

std::vector<std::string> patterns_of(const std::vector<std::string>& messages,
                                     std::size_t most_shapes, std::size_t merge_every) {
  TemplateLearner census(most_shapes);
  TemplateLearner::Sample tally;
  for (std::size_t at = 0; at < messages.size(); ++at) {
    tally.add(messages[at]);
    if (at % merge_every == 0) census.merge(tally);
  }
  census.merge(tally);
  return census.learn();
}

std::string random_name(std::mt19937& random) {
  std::string name = "q";
  while (name.size() < 6) name += static_cast<char>('g' + random() % 20);
  return name;
}

TEST(Templates, SkeletonsKeepWordsAndDropNumbers) {
  std::string room;
  EXPECT_EQ(templates::skeleton_of(" \nid a1b2 on 10.0.0.1:80, log4j X509Error v12\nat 5", room),
            "id 0 on 0:0, log4j X509Error 0");
  // A digit is found at every offset of the eight bytes that are tested at once.
  for (std::size_t offset = 0; offset < 20; ++offset) {
    const std::string before = "é/" + std::string(offset, ':');
    EXPECT_EQ(templates::skeleton_of(before + "97 /é:::::::", room), before + "0 /é:::::::");
  }
}

TEST(Templates, TheSampleIsTheSameInAnyOrderAndKeepsRareKinds) {
  std::mt19937 random(1);
  std::vector<std::string> messages{"disk of host zeus is full", "disk of host hera is full"};
  for (int count = 0; count < 600; ++count) {
    messages.push_back("bad key of user " + random_name(random));
    messages.push_back(random_name(random) + std::string(1 + random() % 9, '!'));
  }
  const std::vector<std::string> patterns = patterns_of(messages, 50, SIZE_MAX);
  for (const std::size_t merge_every : {1, 7, 300}) {
    std::ranges::shuffle(messages, random);
    EXPECT_EQ(patterns_of(messages, 50, merge_every), patterns);
  }
  const TemplateSet set(patterns);
  TemplateFinder finder(set);
  EXPECT_EQ(finder.find("disk of host zeus is full"), "disk of host <*> is full");
  EXPECT_EQ(finder.find("bad key of user unseen"), "bad key of user <*>");
  EXPECT_EQ(finder.find("unseen after 5 ms"), "unseen after <*>");
}

TEST(Templates, AnyTextGivesOneShortLineOfValidText) {
  const std::vector<std::string_view> pieces = split(
      "a~Bob~ ~ ~0~ff~user~to~ms~Jun~failed~:~=~,~.~..~/~\\~(~)~[~]~'~\"~<~@~://~用户~张~：~“~”~é~"
      "😀~ก~\t~\n~\x01",
      "~");
  std::mt19937 random(2);
  std::vector<std::string> messages(20'000);
  for (std::string& message : messages) {
    for (auto left = random() % 500 == 0 ? 9000 : random() % 9; left > 0; --left) {
      const std::string_view piece = pieces[random() % pieces.size()];
      if (piece != "\n" || left < 9) message += piece;
    }
  }
  const TemplateSet set(patterns_of(messages, TemplateLearner::kMostShapes, SIZE_MAX));
  TemplateFinder finder(set);
  for (const std::string& message : messages) {
    const std::string_view found = finder.find(message);
    ASSERT_TRUE(is_utf8(found) && found.size() < 1200) << visible(message);
    ASSERT_TRUE(std::ranges::none_of(found, [](unsigned char c) { return c < ' '; }));
  }
}

}  // namespace
}  // namespace cleave
