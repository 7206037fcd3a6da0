#include "c_array.hpp"
#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

// A model's items in the order of their ids. Any other order may be the one in which they first
// came, which spells out the first user's history or the first document.
class SortedItems {
 public:
  explicit SortedItems(const lorank_model& model) : model_(model) {
    if (model.items.ids.offsets == nullptr) return;
    model_.users = {};
    model_.seen = {};
    sort({model.items.ids, model.items.count, LORANK_ALSO});
    // An earlier export has left its rare terms without ids.
    for (uint32_t item = 0, named = 0; item < model.items.count && !moves_any_; ++item) {
      const std::string_view id = string_at(model.items.ids, item);
      moves_any_ = !id.empty() && id != string_at(sorted_.column_ids, named++);
    }
    if (!moves_any_) return;
    // Rows change anyway, so retired items, whose norms are negative, go for good.
    Strings listed;
    for (uint32_t item = 0; item < model.items.count; ++item) {
      if (model.items.norms[item] >= 0) listed.append(string_at(model.items.ids, item));
    }
    sort(listed.list(LORANK_ALSO));
  }

  [[nodiscard]] bool moves_any() const { return moves_any_; }

  // Without the library's own parts it gets a new model id, which refuses what holds the old rows.
  [[nodiscard]] lorank_model view() const {
    lorank_model model = model_;
    model.items = sorted_.start->items;
    model.items.ids = sorted_.column_ids;
    model.items.labels = sorted_.labels;
    model.popularity = sorted_.start->popularity;
    model.term_sources = sorted_.start->term_sources;
    model.sketch = nullptr;
    return model;
  }

 private:
  void sort(const lorank_id_list& ids) {
    auto options = sized<lorank_view_options>();
    options.columns = ids;
    options.start = &model_;
    sorted_ = EventLog().view(options);
  }

  lorank_model model_;
  View sorted_{};
  bool moves_any_ = false;
};

class Export : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", path_, "From lorank train or lorank topics").required = true;
    options.text("-o,--output", "FILE", output_, "The file to write").required = true;
    options.flag("--int8", options_.int8, "Store the factors in a quarter of the space");
    options.flag("--items-only", options_.items_only, "Leave out the users and what they have");
    options.flag("--keep-rare", options_.keep_rare,
                 "With that, keep what one user or document alone has");
    options.flag("--no-labels", keeps_labels_, "Leave out the labels", false);
    options.flag("--no-ids", keeps_ids_, "Leave out the ids; rows then go by 0, 1 and so on",
                 false);
    options.flag("--c-array", c_array_,
                 "Write the items as C: NAME.c with NAME.h, or NAME.h alone");
    options.flag("--keep-users", keeps_users_, "Put the users and what they have in a C array too");
    options.text("--name", "NAME", name_, "Of the array [lorank_image]");
    return {"export", "Write a model for a device: smaller, or as a C array",
            "  lorank export model.lorank -o small.lorank --int8 --items-only\n"
            "  lorank export model.lorank -o model.c --int8 --c-array",
            options};
  }

  Report run(Session& session) override {
    if (name_.empty()) name_ = "lorank_image";
    if (!is_identifier(name_)) {
      throw Failure(Exit::usage, "--name takes a C identifier, not ", excerpt(name_));
    }
    if (keeps_users_ && options_.items_only != 0) {
      throw Failure(Exit::usage, "--keep-users and --items-only cannot be used together");
    }
    // Whoever holds a device can read its program.
    if (c_array_ && !keeps_users_) options_.items_only = 1;
    check_output(output_, {path_});
    const Model file(path_, session.isa());
    lorank_model model = file.view();
    std::optional<SortedItems> sorted;
    if (options_.items_only != 0 && sorted.emplace(model).moves_any()) {
      if (!keeps_ids_) {
        throw Failure(Exit::usage, "the order of the items in ", path_,
                      " may tell of its data, and --no-ids would hide a change of it; export with "
                      "--items-only first, and take the rows from that");
      }
      if (model.items.scales != nullptr) options_.int8 = 1;
      model = sorted->view();
      session.note("the items are put in the order of their ids, so the model has a new id");
    }
    if (!keeps_labels_) model.items.labels = model.users.labels = {};
    if (!keeps_ids_) model.items.ids = model.users.ids = {};
    const Buffer image = image_of(model, &options_);
    auto written = sized<lorank_model>();
    call(lorank_model_open, &written, image.as(), image.size(), session.isa());

    const std::string_view bytes(image.as<char>(), image.size());
    if (c_array_) {
      save_c_array(output_, name_, bytes, written);
    } else {
      save(output_, bytes);
    }
    Report report;
    report.add("output", "wrote", output_);
    report.add("bytes", "image bytes", image.size());
    report.add("users", file.is_topics() ? "documents in it" : "users in it, with their data",
               uint64_t{written.users.count});
    return report;
  }

 private:
  std::string path_;
  std::string output_;
  std::string name_;
  lorank_image_options options_ = sized<lorank_image_options>();
  bool keeps_labels_ = true;
  bool keeps_ids_ = true;
  bool keeps_users_ = false;
  bool c_array_ = false;
};

}  // namespace

std::unique_ptr<Verb> export_verb() { return std::make_unique<Export>(); }

}  // namespace command
