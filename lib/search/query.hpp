// A caller's lorank_query, checked, and the questions that it asks.
#pragma once

#include "search/finder.hpp"
#include "search/profile.hpp"

namespace lorank {

struct Query : lorank_query {
  Search search;

  [[nodiscard]] Status read(const lorank_query* given, const Model& model, lorank_error* error);
  void ask(const Model& model, uint32_t index, Question& question) const;
};

}  // namespace lorank
