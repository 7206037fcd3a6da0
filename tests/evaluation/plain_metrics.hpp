// The metrics of docs/evaluation.md, by a full sort of each question's candidates.
#pragma once

#include <set>
#include <utility>

#include "evaluation/evaluate.hpp"

namespace served {

using Items = std::set<uint32_t>;

class PlainMetrics {
 public:
  explicit PlainMetrics(uint32_t cutoff) : cutoff_(cutoff) {}

  // Ranks by falling score(item), with wanted items last among equals, and walks down the list.
  template <class Score>
  void ask(uint32_t item_count, const Items& left_out, const Items& wanted, Score score) {
    std::vector<std::pair<decltype(score(0)), bool>> list;
    double others = 0;
    for (uint32_t item = 0; item < item_count; ++item) {
      if (left_out.count(item) != 0) continue;
      list.emplace_back(score(item), wanted.count(item) == 0);
      others += list.back().second ? 1 : 0;
    }
    std::sort(list.rbegin(), list.rend());
    const auto relevant = static_cast<double>(wanted.size());
    double best_gain = 0;
    for (uint32_t i = 0; i < cutoff_ && i < relevant; ++i) best_gain += 1 / std::log2(i + 2);
    double found = 0;
    for (uint32_t i = 0; i < list.size(); ++i) {
      if (list[i].second) {
        sums_[5] += found / relevant / others;
        continue;
      }
      if (++found == 1) sums_[4] += 1.0 / (i + 1);
      if (i >= cutoff_) continue;
      sums_[0] += 1.0 / cutoff_;
      sums_[1] += 1 / relevant;
      sums_[2] += found / (i + 1) / std::min<double>(relevant, cutoff_);
      sums_[3] += 1 / std::log2(i + 2) / best_gain;
    }
    ++question_count_;
  }

  Figures means() const {
    Figures result = sums_;
    for (double& figure : result) figure /= question_count_;
    return result;
  }

 private:
  uint32_t cutoff_;
  uint32_t question_count_ = 0;
  Figures sums_ = {};
};

}  // namespace served
