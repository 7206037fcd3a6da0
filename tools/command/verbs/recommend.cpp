// The verbs that give a top-N list: recommend and similar.
#include <algorithm>
#include <numeric>

#include "item_list.hpp"
#include "model.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

constexpr uint32_t default_length = 10;

lorank_query one_query() {
  auto query = sized<lorank_query>();
  query.count = 1;
  return query;
}

Lists top(Session& session, const lorank_model& model, const lorank_query& query, uint32_t length) {
  Lists lists(query.count, std::clamp(table_of(model, query.side).count, 1U, length));
  const lorank_list list = lists.view();
  session.serve(lorank_model_top, &model, &query, &list);
  return lists;
}

Listing empty_listing(const char* key, const lorank_table& table) {
  const char* const label = table.labels.offsets != nullptr ? "label" : "";
  return {key, {{"rank", "rank"}, {"id", "id"}, {"score", "score"}, {"label", label}}, {}};
}

// Each row starts with `lead`.
void add_list(const lorank_model& model, uint32_t side, const Lists& lists, uint32_t list,
              Rows& rows, const std::vector<Cell>& lead = {}) {
  for (uint32_t place = 0; place < lists.size(list); ++place) {
    const Name name = name_of(model, side, lists.row(list, place));
    std::vector<Cell>& row = rows.emplace_back(lead);
    row.insert(row.end(),
               {uint64_t{place} + 1, name.id, double{lists.score(list, place)}, name.label});
  }
}

class Recommend : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", path_, "From lorank train").required = true;
    options.add("--user", "ID", "A user in the model; repeat it for several",
                [this](const std::string& id) { user_ids_.push_back(id); });
    history_.declare(options, "--items",
                     "A visitor's history, or with --user what came since; oldest first");
    options.flag("--all-users", all_users_, "Every user in the model");
    options.number("-n", length_, "Items to list", 1);
    only_.declare(options, "--only", "List no item but these");
    excluded_.declare(options, "--exclude", "Leave these out");
    options.flag("--keep-seen", keep_seen_, "List what comes next, which may be a repeat");
    return {"recommend", "List the best items for a user, or for a new one's history",
            "  lorank recommend model.lorank --user 42 -n 5\n"
            "  lorank recommend model.lorank --items 318,296,593\n"
            "  lorank recommend model.lorank --user 42 --items 318 --keep-seen\n"
            "  lorank recommend model.lorank --all-users > lists.tsv",
            options};
  }

  Report run(Session& session) override {
    if (all_users_ == (!user_ids_.empty() || history_.given())) {
      throw Failure(Exit::usage, "recommend needs --user, --items or both, or else --all-users");
    }
    if (history_.given() && user_ids_.size() > 1) {
      throw Failure(Exit::usage, "--items cannot be used with more than one --user");
    }
    const Model& model = model_.emplace(path_, session.isa());
    model.require_topics(false);
    if (all_users_ || !user_ids_.empty()) find_users(session, model);
    allowed_ = only_.set(model);
    denied_ = excluded_.set(model);
    lorank_query query = one_query();
    query.allow = only_.given() ? allowed_.data() : nullptr;
    query.allow_count = static_cast<uint32_t>(allowed_.size());
    query.deny = denied_.data();
    query.deny_count = static_cast<uint32_t>(denied_.size());
    query.keep_seen = keep_seen_ ? 1 : 0;
    return {{}, {history_.given() ? for_history(session, query) : for_users(session, query)}};
  }

 private:
  void find_users(const Session& session, const Model& file) {
    const lorank_model& model = file.view();
    if (model.users.count == 0) {
      throw Failure(Exit::not_found, path_, " holds no users; give a history with --items");
    }
    if (model.seen.offsets == nullptr && !keep_seen_) {
      session.note(path_ + " does not say what its users have, so that is not left out");
    }
    users_.resize(all_users_ ? model.users.count : 0);
    std::iota(users_.begin(), users_.end(), 0);
    for (const std::string& id : user_ids_) users_.push_back(file.row(LORANK_USERS, id));
  }

  Listing for_users(Session& session, const lorank_query& query) {
    Listing listing = empty_listing("items", model_->view().items);
    if (names_users()) listing.headings.insert(listing.headings.begin(), {"user", "user"});
    listing.more = [this, &session, query](Rows& rows) { return add_users(session, query, rows); };
    listing.advance();
    return listing;
  }

  [[nodiscard]] bool names_users() const { return user_ids_.size() != 1; }

  bool add_users(Session& session, lorank_query query, Rows& rows) {
    constexpr size_t batch_rows = 1 << 15;  // A few megabytes, and enough to keep threads busy.
    const lorank_model& model = model_->view();
    query.count = static_cast<uint32_t>(std::min(users_.size() - done_, batch_rows / length_ + 1));
    if (query.count == 0) return false;
    query.users = &users_[done_];
    done_ += query.count;
    const Lists lists = top(session, model, query, length_);
    for (uint32_t list = 0; list < query.count; ++list) {
      std::vector<Cell> lead;
      if (names_users()) lead.emplace_back(name_of(model, LORANK_USERS, query.users[list]).id);
      add_list(model, LORANK_ITEMS, lists, list, rows, lead);
    }
    return true;
  }

  Listing for_history(Session& session, lorank_query query) const {
    const lorank_model& model = model_->view();
    const std::vector<uint32_t> liked = history_.sequence(*model_);
    const std::vector<uint32_t> offsets{0, static_cast<uint32_t>(liked.size())};
    const lorank_histories history{1,       offsets[1], offsets.data(), liked.data(), nullptr,
                                   nullptr, 0};
    query.users = users_.empty() ? nullptr : users_.data();
    query.histories = &history;
    const Lists list = top(session, model, query, length_);
    Listing listing = empty_listing("items", model.items);
    add_list(model, LORANK_ITEMS, list, 0, listing.rows);
    if (liked.empty()) return listing;

    listing.headings.push_back({"because", ""});
    listing.headings.push_back({"because_label", "because you liked"});
    Lists reasons(1, 1);
    const lorank_list reason = reasons.view();
    for (uint32_t place = 0; place < list.size(0); ++place) {
      session.serve(lorank_model_explain, &model, &query, list.row(0, place), &reason);
      const bool adds = reasons.size(0) > 0 && reasons.score(0, 0) > 0;
      const Name name = adds ? name_of(model, LORANK_ITEMS, reasons.row(0, 0)) : Name{};
      listing.rows[place].insert(listing.rows[place].end(), {name.id, name.shown()});
    }
    return listing;
  }

  std::string path_;
  std::vector<std::string> user_ids_;
  ItemList history_;
  ItemList only_;
  ItemList excluded_;
  bool all_users_ = false;
  bool keep_seen_ = false;
  uint32_t length_ = default_length;

  // The lists are made as they are printed, from these.
  std::optional<Model> model_;
  std::vector<uint32_t> allowed_;
  std::vector<uint32_t> denied_;
  std::vector<uint32_t> users_;
  size_t done_ = 0;
};

class Similar : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", path_, "From lorank train or lorank topics").required = true;
    options.text("ID", "TEXT", id_, "Of an item or a term").required = true;
    options.flag("--users,--documents", side_, "The id is a user's or a document's",
                 uint32_t{LORANK_USERS});
    options.flag("--cosine", metric_, "Rank by the exact cosine, however rare an item is",
                 uint32_t{LORANK_COSINE});
    options.number("-n", length_, "How many to list", 1);
    return {"similar", "List the items, users, terms or documents that are most like one",
            "  lorank similar model.lorank 318\n"
            "  lorank similar topics.lorank 7 --documents",
            options};
  }

  Report run(Session& session) override {
    const Model model(path_, session.isa());
    const uint32_t row = model.row(side_, id_);
    std::vector<float> vector(model.view().rank);
    call(lorank_model_read, &model.view(), side_, row, 1U, vector.data());
    if (std::all_of(vector.begin(), vector.end(), [](float value) { return value == 0; })) {
      throw Failure(Exit::not_found, path_, " has no vector for ", excerpt(id_),
                    ": nothing was learnt of it, or an export left it out as private");
    }
    lorank_query query = one_query();
    (side_ == LORANK_USERS ? query.users : query.items) = &row;
    query.side = side_;
    query.metric = metric_;
    query.deny = &row;
    query.deny_count = 1;
    const Lists list = top(session, model.view(), query, length_);
    Listing listing = empty_listing("similar", table_of(model.view(), side_));
    add_list(model.view(), side_, list, 0, listing.rows);
    return {{}, {listing}};
  }

 private:
  std::string path_;
  std::string id_;
  uint32_t side_ = LORANK_ITEMS;
  uint32_t metric_ = LORANK_SIMILAR;
  uint32_t length_ = default_length;
};

}  // namespace

std::unique_ptr<Verb> recommend_verb() { return std::make_unique<Recommend>(); }
std::unique_ptr<Verb> similar_verb() { return std::make_unique<Similar>(); }

}  // namespace command
