#include "log/words.hpp"
#include "logs.hpp"

using namespace logs;

namespace {

Ids words_of(const std::string& string, uint32_t tokens = LORANK_WORDS) {
  Ids all;
  lorank_text word;
  for (lorank::Words words(text(string), tokens); words.next(word);) {
    all.emplace_back(word.bytes, word.size);
  }
  return all;
}

}  // namespace

TEST_CASE("words are split and spelt alike in any script") {
  CHECK(words_of("It's a B2B deal, in 2024!") == Ids{"it", "b2b", "deal", "in"});
  CHECK(words_of("GRÜSSE, Gru\u0308ße; Sil\u00ADbe") == Ids{"grüsse", "grüße", "silbe"});
  CHECK(words_of("Ёлка и ЧАЙ") == Ids{"ёлка", "чай"});
  CHECK(words_of("ΟΔΟΣ") == Ids{"οδος"});
  CHECK(words_of("学习ab。") == Ids{"学", "习", "ab"});
  CHECK(words_of("می\u200Cخوانم\u200C") == Ids{"می\u200Cخوانم"});
  CHECK(words_of("\u1112\u1161\u11AB글") == Ids{"한글"});
  CHECK(words_of("a\u0302\u0323n a\u0323\u0302n") == Ids{"\u1EADn", "\u1EADn"});
  CHECK(words_of(std::string(81, 'x') + " ok") == Ids{"ok"});
  CHECK(words_of("机器 New_York - 7", LORANK_SPACES) == Ids{"机器", "new_york", "7"});
  CHECK(words_of("می\u200Cخوانم", LORANK_WORDS_V1) == Ids{"می", "خوانم"});
}

TEST_CASE("links, tags and entities are no words of prose") {
  const auto prose = [](const char* string) { return words_of(string, LORANK_PROSE); };
  const char* const line = "crust &amp; crumb <br /> https://example.org/x0Q";
  CHECK(prose(line) == Ids{"crust", "crumb"});
  CHECK(words_of(line) == Ids{"crust", "amp", "crumb", "br", "https", "example", "org", "x0q"});
  CHECK(prose("<p class='lead'>oak</p><!-- no words -->ash<BR>elm") == Ids{"oak", "ash", "elm"});
  CHECK(prose("&lt;a href=&quot;http://x.org&quot;&gt;oak&lt;/a&gt;") == Ids{"oak"});
  CHECK(prose("see WWW.example.org/path, or ftp://host/a&amp;b=cc<i>it</i>") ==
        Ids{"see", "or", "it"});
  CHECK(prose("见https://example.org/xy学") == Ids{"见", "学"});
  CHECK(prose("Caf&eacute; caf&#233; CAF&#xC9; Stra&szlig;e&nbsp;oak&amp;quot;ash") ==
        Ids{"café", "café", "café", "straße", "oak", "ash"});
  CHECK(prose("oak&#xD800;ash&#99999999;elm&#1z;fir") == Ids{"oak", "ash", "elm", "fir"});
  // What only looks like markup loses no word.
  CHECK(prose("if low <high and then> stop") == Ids{"if", "low", "high", "and", "then", "stop"});
  CHECK(prose("salt&pepper, note: awww. oak <ash") ==
        Ids{"salt", "pepper", "note", "awww", "oak", "ash"});
  for (const char* cut : {"&", "&#", "&#;", "<", "</", "<a", "a:/", "www."})
    CHECK(prose(cut).empty());
}

TEST_CASE("the comments of a list of stop words stop nothing") {
  Log log;
  CHECK(log.add_text("1", "le gold la sound bran tag un crust") == LORANK_OK);
  const std::string list = " | Bran.\nle   | gold\r\n# sound\n## crust\nla|un #tag # gold";
  auto options = sized<lorank_view_options>();
  options.stop_words = text(list);
  CHECK(View(log, options).columns() == Ids{"bran", "crust", "gold", "sound"});
}

TEST_CASE("splitting the words again gives the same words") {
  const char* const pieces[] = {"a",      "É",  "\u0301", "\u0323", " ",      "-",
                                "7",      "Σ",  "学",     "Ж",      "İ",      "\u200D",
                                "\u00AD", "한", "ก",      "\u1112", "\u1161", "\u0958"};
  lorank::Random random(1);
  for (uint32_t trial = 0; trial < 2000; ++trial) {
    std::string string, joined;
    for (int count = 0; count < 12; ++count) string += pieces[random.below(std::size(pieces))];
    const Ids words = words_of(string, trial % 2);
    for (const std::string& word : words) joined += word + ' ';
    CHECK(words_of(joined, trial % 2) == words);
  }
}

TEST_CASE("a text that is not UTF-8, or has no spaces between its words, is refused") {
  Log log;
  for (const char* bad : {"caf\xE9", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    CHECK(log.add_text("1", bad) == LORANK_BAD_ARGUMENT);
    CHECK(support::says(log.error, "UTF-8"));
  }
  CHECK(log.add_text("1", "แมวชอบกินปลา") == LORANK_OK);
  CHECK(View(log).status == LORANK_UNSUPPORTED);
}

TEST_CASE("stop words add to the English ones, and an empty document keeps its row") {
  Log log;
  CHECK(log.add_text("1", "The fern and der Fern") == LORANK_OK);
  CHECK(log.add_text("2", "...") == LORANK_OK);
  const std::string more = "DER\ndie";
  auto options = sized<lorank_view_options>();
  options.stop_words = text(more);
  CHECK(View(log, options).pairs() == Pairs{{{"1", "fern"}, 2}});
  CHECK(View(log, options).rows() == Ids{"1", "2"});
  options.keep_english = 1;
  CHECK(View(log, options).columns() == Ids{"and", "fern", "the"});
}

TEST_CASE("pruning goes by documents, and by default only in a corpus of some size") {
  Log log(room(4000, 100, 2000, 20000));
  const auto add = [&](int first, int end) {
    for (int row = first; row < end; ++row) {
      std::string words = row < 2 ? "und pair trio" : row == 2 ? "und trio" : "und";
      for (int rare = 0; rare < 20; ++rare) words += " w" + std::to_string(20 * row + rare);
      CHECK(log.add_text(std::to_string(row), words) == LORANK_OK);
    }
  };
  add(0, 10);
  CHECK(View(log).pruned_count == 0);
  add(10, 60);
  CHECK(View(log).columns() == Ids{"pair", "trio"});
  auto options = sized<lorank_view_options>();
  options.max_share = 1;
  options.max_terms = 2;
  CHECK(View(log, options).columns() == Ids{"trio", "und"});
  options.min_documents = 4;
  CHECK(View(log, options).columns() == Ids{"und"});
}

TEST_CASE("documents can be ordered by their content") {
  Log log;
  CHECK(log.add_text("1", "soil") == LORANK_OK);
  CHECK(log.add_text("2", "fern soil") == LORANK_OK);
  CHECK(log.add_text("3", "fern") == LORANK_OK);
  auto options = sized<lorank_view_options>();
  options.by_content = 1;
  CHECK(View(log, options).rows() == Ids{"3", "2", "1"});
  CHECK(View(log, options).pairs() == View(log).pairs());
}

TEST_CASE("text is counted in a model's own terms, by the model's own rule") {
  const std::string strings[] = {"Soil, the FERN, soil; moss new_york", ""};
  const lorank_text texts[] = {text(strings[0]), text(strings[1])};
  const Buffer memory(LORANK_COUNT_SIZE(2, strings[0].size()));
  lorank_matrix counts;
  uint64_t unknown = 0;
  const auto count = [&](uint32_t kind, uint32_t tokens) {
    const Saved saved(kind, {"soil", "new_york", "fern"}, {}, tokens);
    return lorank_model_count(&saved.model, texts, 2, &counts, &unknown, memory.as(), memory.size(),
                              nullptr);
  };
  CHECK(count(LORANK_PLSA, LORANK_WORDS) == LORANK_OK);
  CHECK(std::vector(counts.offsets, counts.offsets + 3) == std::vector<uint32_t>{0, 2, 2});
  CHECK(std::vector(counts.columns, counts.columns + 2) == std::vector<uint32_t>{0, 2});
  CHECK(std::vector(counts.values, counts.values + 2) == std::vector<float>{2, 1});
  CHECK(unknown == 3);
  CHECK(count(LORANK_PLSA, LORANK_SPACES) == LORANK_OK);
  CHECK(counts.entry_count == 1);
  CHECK(counts.columns[0] == 1);
  CHECK(count(LORANK_BPR, LORANK_WORDS) == LORANK_WRONG_MODEL);
}
