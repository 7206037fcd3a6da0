// The verbs that give a top-N list: recommend and similar.
#include <algorithm>
#include <numeric>

#include "model.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

constexpr uint32_t default_length = 10;

Lists top(Session& session, const Model& model, const lorank_query& query, uint32_t length) {
  Lists lists(query.count, std::clamp(table_of(model, query.side).count, 1U, length));
  session.serve(lorank_model_top, &model, &query, &lists);
  return lists;
}

std::vector<Heading> headings_for(const lorank_table& table) {
  return {"rank", "id", "score", {"label", table.labels.offsets != nullptr ? "label" : ""}};
}

std::vector<Cell> cells_of(const Model& model, uint32_t side, const Lists& lists, uint32_t list,
                           uint32_t place) {
  const Name name = name_of(model, side, lists.row(list, place));
  return {place + 1, name.id, lists.score(list, place), name.label};
}

// Rising, and all different.
std::vector<uint32_t> item_set(const Words& names, const Model& model) {
  std::vector<uint32_t> rows = items_named(names, model);
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

void list_for_users(Session& session, const Model& model, lorank_query query,
                    const std::vector<uint32_t>& users, bool names_users, uint32_t length) {
  constexpr size_t batch_rows = 1 << 15;  // A few megabytes, and enough to keep threads busy.
  std::vector<Heading> headings = headings_for(model.items);
  if (names_users) headings.insert(headings.begin(), "user");
  session.report.begin_listing("items", headings);
  for (size_t done = 0; done < users.size(); done += query.count) {
    query.count = static_cast<uint32_t>(std::min(users.size() - done, batch_rows / length + 1));
    query.users = &users[done];
    const Lists lists = top(session, model, query, length);
    for (uint32_t list = 0; list < query.count; ++list) {
      const std::string user = name_of(model, LORANK_USERS, query.users[list]).id;
      for (uint32_t place = 0; place < lists.counts[list]; ++place) {
        std::vector<Cell> cells = cells_of(model, LORANK_ITEMS, lists, list, place);
        if (names_users) cells.insert(cells.begin(), user);
        session.report.add_row(cells);
      }
    }
  }
}

void list_for_history(Session& session, const Model& model, lorank_query query,
                      const std::vector<uint32_t>& liked, uint32_t length) {
  const std::vector<uint32_t> offsets{0, static_cast<uint32_t>(liked.size())};
  const lorank_histories history{1, offsets[1], offsets.data(), liked.data(), nullptr, nullptr, 0};
  query.count = 1;
  query.histories = &history;
  std::vector<Heading> headings = headings_for(model.items);
  if (!liked.empty())
    headings.insert(headings.end(), {{"because", ""}, {"because_label", "because you liked"}});
  session.report.begin_listing("items", headings);
  const Lists list = top(session, model, query, length);
  const Lists reason(1, 1);
  for (uint32_t place = 0; place < list.counts[0]; ++place) {
    std::vector<Cell> cells = cells_of(model, LORANK_ITEMS, list, 0, place);
    if (!liked.empty()) {
      session.serve(lorank_model_explain, &model, &query, list.rows[place], &reason);
      const bool adds = reason.counts[0] > 0 && reason.scores[0] > 0;
      const Name name = adds ? name_of(model, LORANK_ITEMS, reason.rows[0]) : Name{};
      cells.insert(cells.end(), {name.id, name.shown()});
    }
    session.report.add_row(cells);
  }
}

}  // namespace

void recommend(Options& options, Session& session) {
  std::string path;
  Words user_ids, history, only, excluded;
  bool has_all_users = false;
  uint32_t length = default_length;
  auto query = sized<lorank_query>();
  options.text("MODEL", "PATH", path, "From lorank train").required = true;
  options.texts("--user", "ID", user_ids, "A user in the model; repeat it for several");
  options.texts("--items", "ID,...|FILE", history,
                "A visitor's history, or with --user what came since; oldest first");
  options.flag("--all-users", has_all_users, "Every user in the model");
  options.number("-n", length, "Items to list", 1);
  options.texts("--only", "ID,...|FILE", only, "List no item but these");
  options.texts("--exclude", "ID,...|FILE", excluded, "Leave these out");
  options.flag("--keep-seen", query.keep_seen, "List what comes next, which may be a repeat");
  session.parse(options,
                "  lorank recommend model.lorank --user 42 -n 5\n"
                "  lorank recommend model.lorank --items 318,296,593\n"
                "  lorank recommend model.lorank --user 42 --items 318 --keep-seen\n"
                "  lorank recommend model.lorank --all-users > lists.tsv");
  require(has_all_users == (user_ids.empty() && history.empty()), Exit::usage,
          "recommend needs --user, --items or both, or else --all-users");
  require(history.empty() || user_ids.size() <= 1, Exit::usage,
          "--items cannot be used with more than one --user");

  const Model model(path, session.isa());
  model.require_topics(false);
  require(model.users.count > 0 || (user_ids.empty() && !has_all_users), Exit::not_found, path,
          " holds no users; give a history with --items");
  std::vector<uint32_t> users(has_all_users ? model.users.count : 0);
  std::iota(users.begin(), users.end(), 0);
  for (const std::string& id : user_ids) users.push_back(model.row(LORANK_USERS, id));
  if (!users.empty() && model.seen.offsets == nullptr && query.keep_seen == 0)
    session.note(path + " does not say what its users have, so that is not left out");
  const std::vector<uint32_t> allowed = item_set(only, model), denied = item_set(excluded, model);
  query.allow = only.empty() ? nullptr : allowed.data();
  query.allow_count = static_cast<uint32_t>(allowed.size());
  query.deny = denied.data();
  query.deny_count = static_cast<uint32_t>(denied.size());
  if (history.empty())
    return list_for_users(session, model, query, users, user_ids.size() != 1, length);
  query.users = users.empty() ? nullptr : users.data();
  list_for_history(session, model, query, items_named(history, model), length);
}

void similar(Options& options, Session& session) {
  std::string path, id;
  uint32_t length = default_length;
  auto query = sized<lorank_query>();
  query.side = LORANK_ITEMS;
  query.metric = LORANK_SIMILAR;
  options.text("MODEL", "PATH", path, "From lorank train or lorank topics").required = true;
  options.text("ID", "TEXT", id, "Of an item or a term").required = true;
  options.flag("--users,--documents", query.side, "The id is a user's or a document's",
               uint32_t{LORANK_USERS});
  options.flag("--cosine", query.metric, "Rank by the exact cosine, however rare an item is",
               uint32_t{LORANK_COSINE});
  options.number("-n", length, "How many to list", 1);
  session.parse(options,
                "  lorank similar model.lorank 318\n  lorank similar topics.lorank 7 --documents");

  const Model model(path, session.isa());
  const uint32_t row = model.row(query.side, id);
  std::vector<float> vector(model.rank);
  call(lorank_model_read, &model, query.side, row, 1U, vector.data());
  require(vector != std::vector<float>(model.rank), Exit::not_found, path, " has no vector for ",
          excerpt(id), ": nothing was learnt of it, or an export left it out as private");
  query.deny = (query.side == LORANK_USERS ? query.users : query.items) = &row;
  query.deny_count = query.count = 1;
  const Lists list = top(session, model, query, length);
  session.report.begin_listing("similar", headings_for(table_of(model, query.side)));
  for (uint32_t place = 0; place < list.counts[0]; ++place)
    session.report.add_row(cells_of(model, query.side, list, 0, place));
}

}  // namespace command
