// recommend MODEL USER: loads a saved model and prints the user's five best items.
//
//     c++ -std=c++17 recommend.cpp $(pkg-config --cflags --libs lorank)
#include <fstream>
#include <iostream>
#include <iterator>
#include <lorank.hpp>
#include <vector>

int main(int argc, char** argv) {
  std::ifstream file(argc == 3 ? argv[1] : "", std::ios::binary);
  if (!file) {
    std::cerr << "usage: recommend MODEL USER, where MODEL is a file that can be read\n";
    return 1;
  }
  const std::vector<char> image(std::istreambuf_iterator<char>(file), {});

  static lorank::Scratch<LORANK_MAX_RANK> scratch;
  lorank::Model model;
  lorank::List<5> list;
  uint32_t user = 0;
  lorank::Result result = model.open(image);
  if (result) result = model.find(LORANK_USERS, argv[2], user);
  if (result) result = model.recommend(user, list, scratch);
  if (!result) {
    std::cerr << argv[1] << ": " << result.reason << '\n';
    return 1;
  }
  for (uint32_t place = 0; place < list.count; ++place) {
    std::cout << model.id_of(LORANK_ITEMS, list.rows[place]) << '\t' << list.scores[place] << '\n';
  }
}
