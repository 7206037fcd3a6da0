// The verbs that give a top-N list: recommend and similar.
#include <algorithm>

#include "model.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

constexpr uint32_t default_length = 10;

lorank_query one_query() {
  lorank_query query{};
  query.size = sizeof query;
  query.count = 1;
  return query;
}

Lists top(Session& session, const lorank_model& model, const lorank_query& query, uint32_t length) {
  Lists lists(query.count, std::clamp(table_of(model, query.side).count, 1U, length));
  const lorank_list list = lists.view();
  session.serve(lorank_model_top, &model, &query, &list);
  return lists;
}

Listing listing_of(const char* key, const lorank_model& model, uint32_t side, const Lists& lists,
                   uint32_t list_count) {
  const bool has_labels = table_of(model, side).labels.offsets != nullptr;
  Listing listing{
      key,
      {{"rank", "rank"}, {"id", "id"}, {"score", "score"}, {"label", has_labels ? "label" : ""}},
      {}};
  for (uint32_t list = 0; list < list_count; ++list) {
    for (uint32_t place = 0; place < lists.size(list); ++place) {
      const Name name = name_of(model, side, lists.row(list, place));
      listing.rows.push_back(
          {uint64_t{place} + 1, name.id, double{lists.score(list, place)}, name.label});
    }
  }
  return listing;
}

// The items that an option names, in each of its uses.
class ItemList {
 public:
  void declare(Options& options, const char* name, const char* help) {
    options.add(name, "ID,...", help, [this](const std::string& text) { uses_.push_back(text); });
  }

  [[nodiscard]] bool given() const { return !uses_.empty(); }

  // Rising and all different, and never at a null address, which would mean "no list".
  [[nodiscard]] std::vector<uint32_t> rows(const Model& model) const {
    std::vector<uint32_t> rows;
    rows.reserve(1);
    for (const std::string& text : uses_) {
      const bool is_one_id = model.find(LORANK_ITEMS, text) != LORANK_NONE;  // It may have commas.
      for (const std::string& id : is_one_id ? std::vector{text} : comma_list(text)) {
        rows.push_back(model.row(LORANK_ITEMS, id));
      }
    }
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return rows;
  }

 private:
  std::vector<std::string> uses_;
};

class Recommend : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", path_, "From lorank train").required = true;
    options.add("--user", "ID", "A user in the model",
                [this](const std::string& id) { user_ = id; });
    history_.declare(options, "--items", "A new user, who likes these");
    options.flag("--all-users", all_users_, "Every user in the model");
    options.number("-n", length_, "Items to list", 1);
    only_.declare(options, "--only", "List no item but these");
    excluded_.declare(options, "--exclude", "Leave these out");
    options.flag("--keep-seen", keep_seen_, "List items that the user already has, too");
    return {"recommend", "List the best items for a user, or for a new one's history",
            "  lorank recommend model.lorank --user 42 -n 5\n"
            "  lorank recommend model.lorank --items 318,296,593\n"
            "  lorank recommend model.lorank --all-users > lists.tsv",
            options};
  }

  Report run(Session& session) override {
    const std::initializer_list<bool> ways{user_.has_value(), history_.given(), all_users_};
    if (std::count(ways.begin(), ways.end(), true) != 1) {
      throw Failure(Exit::usage, "recommend needs one of --user, --items and --all-users");
    }
    const Model model(path_, session.isa());
    model.require_topics(false);
    const std::vector<uint32_t> allowed = only_.rows(model);
    const std::vector<uint32_t> denied = excluded_.rows(model);
    lorank_query query = one_query();
    query.allow = only_.given() ? allowed.data() : nullptr;
    query.allow_count = static_cast<uint32_t>(allowed.size());
    query.deny = denied.data();
    query.deny_count = static_cast<uint32_t>(denied.size());
    query.keep_seen = keep_seen_ ? 1 : 0;
    Report report;
    report.listings.push_back(history_.given() ? for_history(session, model, query)
                                               : for_users(session, model, query));
    return report;
  }

 private:
  Listing for_users(Session& session, const Model& file, lorank_query query) const {
    const lorank_model& model = file.view();
    if (model.users.count == 0) {
      throw Failure(Exit::not_found, path_, " holds no users; give a history with --items");
    }
    if (model.seen.offsets == nullptr && !keep_seen_) {
      session.note(path_ + " does not say what its users have, so that is not left out");
    }
    const std::vector<uint32_t> users =
        user_ ? std::vector{file.row(LORANK_USERS, *user_)} : in_order(model.users.count);
    query.users = users.data();
    query.count = static_cast<uint32_t>(users.size());
    const Lists lists = top(session, model, query, length_);
    Listing listing = listing_of("items", model, LORANK_ITEMS, lists, query.count);
    if (user_) return listing;

    listing.headings.insert(listing.headings.begin(), {"user", "user"});
    auto row = listing.rows.begin();
    for (const uint32_t user : users) {
      const std::string id = name_of(model, LORANK_USERS, user).id;
      for (uint32_t place = 0; place < lists.size(user); ++place, ++row) {
        row->emplace(row->begin(), id);
      }
    }
    return listing;
  }

  Listing for_history(Session& session, const Model& file, lorank_query query) const {
    const lorank_model& model = file.view();
    const std::vector<uint32_t> liked = history_.rows(file);
    const auto liked_count = static_cast<uint32_t>(liked.size());
    const std::vector<uint32_t> offsets{0, liked_count};
    const lorank_matrix history{
        1, model.items.count, liked_count, offsets.data(), liked.data(), nullptr};
    std::vector<float> vector(model.rank);
    session.serve(lorank_model_fold, &model, uint32_t{LORANK_USERS}, &history, vector.data());
    query.vectors = vector.data();
    query.seen = keep_seen_ ? nullptr : &history;
    const Lists list = top(session, model, query, length_);
    Listing listing = listing_of("items", model, LORANK_ITEMS, list, 1);
    if (liked.empty()) return listing;

    listing.headings.push_back({"because", ""});
    listing.headings.push_back({"because_label", "because you liked"});
    lorank_query reason = one_query();
    reason.metric = LORANK_COSINE;
    reason.allow = liked.data();
    reason.allow_count = liked_count;
    for (uint32_t place = 0; place < list.size(0); ++place) {
      const uint32_t item = list.row(0, place);
      reason.items = &item;
      const Lists nearest = top(session, model, reason, 1);
      const Name name = name_of(model, LORANK_ITEMS, nearest.row(0, 0));
      listing.rows[place].insert(listing.rows[place].end(), {name.id, name.shown()});
    }
    return listing;
  }

  std::string path_;
  std::optional<std::string> user_;
  ItemList history_;
  ItemList only_;
  ItemList excluded_;
  bool all_users_ = false;
  bool keep_seen_ = false;
  uint32_t length_ = default_length;
};

class Similar : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", path_, "From lorank train or lorank topics").required = true;
    options.text("ID", "TEXT", id_, "Of an item or a term").required = true;
    options.flag("--users,--documents", side_, "The id is a user's or a document's",
                 uint32_t{LORANK_USERS});
    options.number("-n", length_, "How many to list", 1);
    return {"similar", "List the items, users, terms or documents that are most like one",
            "  lorank similar model.lorank 318\n"
            "  lorank similar topics.lorank 7 --documents",
            options};
  }

  Report run(Session& session) override {
    const Model model(path_, session.isa());
    const uint32_t row = model.row(side_, id_);
    lorank_query query = one_query();
    (side_ == LORANK_USERS ? query.users : query.items) = &row;
    query.side = side_;
    query.metric = LORANK_COSINE;
    query.deny = &row;
    query.deny_count = 1;
    const Lists list = top(session, model.view(), query, length_);
    return {{}, {listing_of("similar", model.view(), side_, list, 1)}};
  }

 private:
  std::string path_;
  std::string id_;
  uint32_t side_ = LORANK_ITEMS;
  uint32_t length_ = default_length;
};

}  // namespace

std::unique_ptr<Verb> recommend_verb() { return std::make_unique<Recommend>(); }
std::unique_ptr<Verb> similar_verb() { return std::make_unique<Similar>(); }

}  // namespace command
