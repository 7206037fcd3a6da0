// A caller's lorank_query, checked, and the questions that it asks.
#pragma once

#include "search/finder.hpp"
#include "search/profile.hpp"

namespace lorank {

struct Query : lorank_query {
  Search search;

  [[nodiscard]] Status read(const lorank_query* given, const Model& model, lorank_error* error);
  void ask(const Model& model, uint32_t index, Question& question) const;

 private:
  // A pointer, so that firmware that asks only about a profile links no more than that needs.
  void (*name_subject_)(const Query&, const Model&, uint32_t index, Question&);
};

}  // namespace lorank
