// Turns documents into counts of their words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "readers/dataset.hpp"

namespace command {

// A word is a run of two or more letters or digits, not all digits, in lower case. Chinese
// characters, which no spaces divide, are a word each.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  bool next(std::string& word);

 private:
  std::string_view rest_;
};

// English words that say nothing of a topic.
Names english_stop_words();

// Every word in a file.
Names read_words(Lines& lines);

class Documents {
 public:
  explicit Documents(const Names& stop_words) : stop_words_(stop_words) {}

  // Texts with the same id make one document.
  void add(std::string_view id, std::string_view text);

  // Instead, for texts that are numbered. They need no index until the file has proved sound.
  void add(uint64_t number, std::string_view text);

  Dataset finish();

 private:
  void count_words(uint32_t row, std::string_view text);

  const Names& stop_words_;
  Strings numbers_;
  Dataset data_;
  Entries entries_;
  std::vector<uint32_t> counts_;  // Of each term in the text at hand.
  std::vector<uint32_t> terms_;   // Whose count is not 0.
};

}  // namespace command
