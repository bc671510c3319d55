// Outlines of random JSON, judged by nlohmann's parser.
#include "prover/filecoin/vanilla/outline.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>
#include <random>

using nlohmann::json;
using sealant::filecoin::json::Outline;

namespace {

/// Full of what a careless scan would take for the end of a string or of an object.
std::string random_string(std::mt19937& random) {
  std::string text(random() % 2 == 0 ? random() % 6 : 400, ' ');
  for (char& each : text) each = "{}\"\\\\[]a"[random() % 8];
  return text;
}

json random_object(std::mt19937& random, unsigned levels) {  // NOLINT(misc-no-recursion)
  json object = json::object();
  for (unsigned left = 1 + (random() % 3); left > 0; --left) {
    object[random_string(random)] = levels == 0 ? json(random_string(random))
                                                : json::array({random_object(random, levels - 1)});
  }
  return object;
}

}  // namespace

TEST_CASE("An outline empties only the objects inside two others, and finds them again") {
  std::mt19937 random(8);
  std::size_t emptied = 0;
  for (int round = 0; round < 100; ++round) {
    json expected = random_object(random, 3);
    const std::string text = expected.dump(round % 2 == 0 ? -1 : 1);
    const Outline outline(text);
    CHECK(outline.whole(outline.text()) == text);

    std::vector<json> hidden;
    for (std::size_t at = 0; (at = outline.text().find("{}", at + 1)) != std::string::npos;) {
      hidden.push_back(json::parse(outline.whole(outline.text().substr(at, 2))));
    }
    const json found = json::parse(outline.text());
    for (const auto& [outer, middles] : expected.items()) {
      for (const auto& [middle, inners] : middles[0].items()) {
        if (!found.at(outer)[0].at(middle)[0].empty()) continue;
        CHECK(std::ranges::count(hidden, inners[0]) > 0);
        inners[0] = json::object();
        ++emptied;
      }
    }
    CHECK(found == expected);
  }
  CHECK(emptied > 100);
}

TEST_CASE("An outline of any bytes stands for all of them") {
  std::mt19937 random(9);
  for (int round = 0; round < 300; ++round) {
    std::string text = random_object(random, 3).dump();
    text.resize(random() % text.size());
    for (int left = 3; left > 0 && !text.empty(); --left) {
      text[random() % text.size()] = "{}\"\\"[random() % 4];
    }
    const Outline outline(text);
    CHECK(outline.whole(outline.text()) == text);
  }
}
