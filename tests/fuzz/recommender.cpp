// libFuzzer target: a recommender's saved bytes, once changed, are refused. If their checksums are
// then made to fit, they are refused or open as a recommender on which every call is safe.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "model/checksum.hpp"

namespace {

void require(bool truth) {
  if (!truth) std::abort();
}

// Three items, and one user who has the first.
const std::vector<uint32_t>& image() {
  static const std::vector<uint32_t> words = [] {
    const float rows[] = {1, 0, 0, 1, 1, 1};
    const uint32_t offsets[] = {0, 1};
    lorank_model model = {sizeof model, LORANK_BPR, 2};
    model.items = {3, 2, rows};
    model.users = {1, 2, rows};
    model.seen = {1, 3, 1, offsets, offsets, nullptr};
    std::vector<uint32_t> written(500);
    require(lorank_image_write(&model, nullptr, written.data(), 2000, nullptr) == LORANK_OK);
    return written;
  }();
  return words;
}

class Session {
 public:
  explicit Session(FuzzedDataProvider& input) : input_(input), is_timed_(input.ConsumeBool()) {
    for (uint32_t& capacity : room_) capacity = 2 + below(20);
    rank_ = below(4);
    require(open(nullptr) == LORANK_OK);
  }

  int32_t open(const std::string* saved) {
    const auto [events, users, items, id_size] = room_;
    memory_.assign(lorank_recommender_size(events, users, items, id_size, rank_) / 8, ~0ULL);
    return lorank_recommender_open(handle(), 8 * memory_.size(), events, users, items, id_size,
                                   rank_, input_.ConsumeBool() ? image().data() : nullptr, 2000,
                                   saved != nullptr ? saved->data() : nullptr,
                                   saved != nullptr ? saved->size() : 0);
  }

  void act() {
    const std::string user = any_id(), item = any_id();
    const uint32_t choice = below(8);
    if (choice == 0) {
      const uint64_t budget = input_.ConsumeBool() ? LORANK_UNTIL_FINISHED : below(9999);
      for (uint32_t left = 1 + below(40); left > 0; --left)
        require((lorank_recommender_learn(handle(), budget, nullptr) == LORANK_OK) == (rank_ > 0));
      if (input_.ConsumeBool()) memory_ = std::vector<uint64_t>(memory_);  // It moves.
    } else if (choice == 1) {
      lorank_recommender_forget(handle(), input_.ConsumeBool() ? user.c_str() : nullptr,
                                input_.ConsumeBool() ? item.c_str() : nullptr);
    } else {
      lorank_recommender_add(handle(), user.c_str(), item.c_str(), is_timed_ ? 1.0 * below(9) : NAN,
                             static_cast<float>(below(4)));
    }
    char ids[5][32];
    float scores[5];
    if (lorank_recommender_top(handle(), user.c_str(), below(2), 5, ids, 32, scores) == LORANK_OK)
      require(std::none_of(scores, scores + 5, [](float score) { return std::isnan(score); }));
  }

  std::string save() {
    uint64_t total = 0;
    require(lorank_recommender_save(handle(), 0, nullptr, 0, &total) == LORANK_OK);
    std::string bytes(total, '?');
    const uint64_t page = 50 + below(200);
    for (uint64_t done = 0; done < total; done += page)
      require(lorank_recommender_save(handle(), done, &bytes[done], page, nullptr) == LORANK_OK);
    return bytes;
  }

  uint32_t below(size_t bound) { return input_.ConsumeIntegralInRange<uint32_t>(0, bound - 1); }

 private:
  lorank_recommender* handle() { return reinterpret_cast<lorank_recommender*>(memory_.data()); }
  std::string any_id() { return std::string(below(8) == 0 ? below(22) : 1, '0' + below(6)); }

  FuzzedDataProvider& input_;
  const bool is_timed_;
  uint32_t room_[4];
  uint32_t rank_;
  std::vector<uint64_t> memory_;
};

// By docs/format.md, with the parts where they lay before the change.
void seal_again(std::string& bytes, const std::string& original) {
  using lorank::load;
  constexpr size_t header_size = 56;
  const size_t sizes[] = {load<uint64_t>(&original[24]), load<uint64_t>(&original[32])};
  for (size_t part = 0, start = header_size; part < 2 && sizes[part] > 0; start += sizes[part++]) {
    lorank::seal(&bytes[start], sizes[part]);
    std::memcpy(&bytes[40 + 8 * part], &bytes[start + 8], sizeof(uint64_t));
  }
  lorank::seal(bytes.data(), header_size);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  Session session(input);
  for (uint32_t left = session.below(30); left > 0; --left) session.act();
  const std::string saved = session.save();
  require(session.open(&saved) == LORANK_OK);

  std::string changed = saved;
  for (uint32_t left = session.below(9); left > 0; --left)
    changed[session.below(changed.size())] = input.ConsumeIntegral<char>();
  require((session.open(&changed) == LORANK_OK) == (changed == saved));
  seal_again(changed, saved);
  if (session.open(&changed) != LORANK_OK) return 0;
  for (uint32_t left = 1 + session.below(9); left > 0; --left) session.act();
  const std::string again = session.save();
  require(session.open(&again) == LORANK_OK);
  return 0;
}
