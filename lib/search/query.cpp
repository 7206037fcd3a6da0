#include "search/query.hpp"

#include <algorithm>

#include "core/arguments.hpp"

namespace lorank {
namespace {

Status check_filter(const Model& model, uint32_t side, SparseRow rows, lorank_error* error) {
  LORANK_TRY(require_all(error, rows.columns));
  for (uint32_t entry = 1; entry < rows.size; ++entry) {
    if (rows.columns[entry - 1] < rows.columns[entry]) continue;
    return fail_at(error, LORANK_BAD_ARGUMENT, "allow or deny does not rise at place {}", entry);
  }
  return check_in_range(model, side, rows.columns[rows.size - 1], error);
}

// Vectors learn what is alike from items that share their users. A model of one person has none.
bool shares_no_item(const Model& model) {
  const float* const counts = model.user_counts;
  return counts != nullptr &&
         std::none_of(counts, counts + model.items.count, [](float count) { return count > 1; });
}

Status read_search(const Model& model, const lorank_query& query, Search& search,
                   lorank_error* error) {
  LORANK_TRY(check_side(query.side, error));
  LORANK_TRY(require(query.metric <= LORANK_SIMILAR, "the metric is unknown", error));
  const uint32_t count = row_count(model, query.side);
  const uint32_t first = std::min(query.first_row, count);
  const bool to_end = query.row_count == 0 || query.row_count > count - first;
  search = {query.side,
            query.metric,
            {query.deny, nullptr, query.deny_count},
            {query.allow, nullptr, query.allow_count},
            {first, to_end ? count : first + query.row_count}};
  if (query.metric != LORANK_DOT) search.to_cosines = Finder::to_cosines;
  if (query.metric == LORANK_SIMILAR || query.allow != nullptr || query.retired != 0)
    search.run_narrowly = Finder::run_narrowly;
  if (query.retired != 0) {
    search.among = Search::Among::retired;
    LORANK_TRY(require(query.side == LORANK_ITEMS && query.metric == LORANK_DOT,
                       "retired rows are items, and have no cosine", error));
  } else if (query.metric == LORANK_SIMILAR && query.items != nullptr &&
             query.side == LORANK_ITEMS && model.mix != nullptr && shares_no_item(model)) {
    search.among = Search::Among::linked;
    LORANK_TRY(require(mix_of(model)->has_links(),
                       "no item has two users or a link, so none is known to be similar", error));
  }
  if (query.allow_count > 0) LORANK_TRY(check_filter(model, query.side, search.allow, error));
  if (query.deny_count > 0) LORANK_TRY(check_filter(model, query.side, search.deny, error));
  if (query.seen == nullptr) return LORANK_OK;
  LORANK_TRY(check_matrix(query.seen, error));
  return check_shape(*query.seen, query.count,
                     expected_count(model, query.side, query.seen->column_count), error);
}

Status check_query(const Model& model, const lorank_query& query, uint32_t index,
                   lorank_error* error) {
  if (query.users != nullptr) return check_in_range(model, LORANK_USERS, query.users[index], error);
  if (query.items != nullptr) return check_in_range(model, LORANK_ITEMS, query.items[index], error);
  if (query.vectors == nullptr) return LORANK_OK;
  return check_vector(query.vectors + size_t{index} * model.rank, model.rank, index, error);
}

void name_owner(const Query& query, const Model& /*model*/, uint32_t /*index*/,
                Question& question) {
  const auto* const profile = reinterpret_cast<const Profile*>(query.profile);
  question.subject.vector = Profile::vector().in(profile);
  question.subject.history.fresh = profile->events();
}

void name_other(const Query& query, const Model& model, uint32_t index, Question& question) {
  Subject& subject = question.subject;
  subject.history.trained = Events::of(question.seen);
  if (query.users != nullptr && query.side == LORANK_ITEMS) {
    const SparseRow own = seen_by(model, query.users[index]);
    subject.history.trained =
        events_by(model, query.users[index], own.size > 0 ? own : question.seen);
    if (query.seen == nullptr && query.keep_seen == 0) question.seen = own;
  }
  if (query.histories != nullptr)
    subject.history.fresh = Events::of(*query.histories, events_of(*query.histories, index));
  if (query.vectors != nullptr) subject.vector = query.vectors + size_t{index} * model.rank;
  const uint32_t* const rows = query.users != nullptr ? query.users : query.items;
  if (rows == nullptr) return;
  question.side = query.users != nullptr ? LORANK_USERS : LORANK_ITEMS;
  subject.user = rows[index];
  if (query.search.by_cosine() && question.side == query.side) question.self = rows[index];
}

}  // namespace

Status Query::read(const lorank_query* given, const Model& model, lorank_error* error) {
  LORANK_TRY(read_sized<lorank_query>(given, *this, error));
  const int source_count = (users != nullptr) + (items != nullptr) + (vectors != nullptr) +
                           (profile != nullptr) + (histories != nullptr && users == nullptr);
  LORANK_TRY(require(source_count == 1 || (source_count == 0 && count == 0),
                     "set one of users, items, vectors, profile and histories", error));
  LORANK_TRY(read_search(model, *this, search, error));
  if (profile != nullptr) {
    LORANK_TRY(
        require(count == 1 && side == LORANK_ITEMS, "a profile is one query, for items", error));
    name_subject_ = name_owner;
    const Profile* own = nullptr;
    LORANK_TRY(open_handle(profile, own, error));
    return check_profile(*own, model, error);
  }
  name_subject_ = name_other;
  if (histories != nullptr) {
    LORANK_TRY(require(side == LORANK_ITEMS && metric == LORANK_DOT && model.kind != LORANK_PLSA,
                       "histories are for a recommender's scores of items", error));
    LORANK_TRY(check_events(*histories, count, lorank::row_count(model, LORANK_ITEMS), error));
  }
  for (uint32_t index = 0; index < count; ++index) {
    LORANK_TRY(check_query(model, *this, index, error));
  }
  return LORANK_OK;
}

void Query::ask(const Model& model, uint32_t index, Question& question) const {
  question = {{LORANK_NONE, nullptr, {}, keep_seen != 0}, false, LORANK_USERS, {}, LORANK_NONE};
  question.is_of_user =
      side == LORANK_ITEMS && metric == LORANK_DOT && items == nullptr && retired == 0;
  if (seen != nullptr) question.seen = row_of(*seen, index);
  name_subject_(*this, model, index, question);
}

}  // namespace lorank
