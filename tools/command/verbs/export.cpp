#include "c_array.hpp"
#include "item_graph.hpp"
#include "item_list.hpp"
#include "model.hpp"
#include "new_items.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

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
    options.text("--catalogue", "FILE", catalogue_path_,
                 "Add its items, placed by those like them");
    declare_feature_columns(options, feature_columns_);
    options.text("--encoding", "NAME", encoding_, "Of the catalogue [UTF-8]");
    retired_.declare(options, "--retire", "Keep these items out of every list");
    options.flag("--no-labels", keeps_labels_, "Leave out the labels", false);
    options.flag("--no-ids", keeps_ids_, "Leave out the ids; rows then go by 0, 1 and so on",
                 false);
    options.flag("--c-array", c_array_,
                 "Write the items as C: NAME.c with NAME.h, or NAME.h alone");
    options.flag("--keep-users", keeps_users_, "Put the users and what they have in a C array too");
    options.text("--name", "NAME", name_, "Of the array [lorank_image]");
    return {"export", "Write a model for a device: smaller, or as a C array",
            "  lorank export model.lorank -o small.lorank --int8 --items-only\n"
            "  lorank export model.lorank -o new.lorank --catalogue movies.csv --retire 318,296\n"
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
    check_output(output_, {path_, catalogue_path_});
    Model file(path_, session.isa());
    if (retired_.given() || !catalogue_path_.empty()) file.require_topics(false);
    if (!catalogue_path_.empty()) {
      ReadOptions options;
      options.content = Content::features;
      options.encoding = encoding_;
      Data catalogue = read_features(catalogue_path_, feature_columns_, options);
      file = Model(path_, with_new_items(session, file, catalogue));
    }
    lorank_model model = file.view();
    const std::vector<uint32_t> retired = retired_.sequence(file, ItemList::Unknown::refused);
    const Buffer overlay = retired.empty() ? Buffer() : open_overlay(model, 0, retired.size());
    for (const uint32_t item : retired) call(lorank_overlay_retire, &model, item);
    if (!keeps_ids_ && options_.items_only != 0) require_sorted(model);
    if (!keeps_labels_) model.items.labels = model.users.labels = {};
    if (!keeps_ids_) model.items.ids = model.users.ids = {};
    options_.sort_items = 1;
    const Buffer image = image_of(model, &options_);
    const lorank_model written = opened(image);
    if (written.id != model.id)
      session.note("the items are put in the order of their ids, so the model has a new id");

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
  void require_sorted(const lorank_model& model) const {
    auto sorting = sized<lorank_image_options>();
    sorting.items_only = sorting.keep_rare = sorting.sort_items = 1;
    if (opened(image_of(model, &sorting)).id == model.id) return;
    throw Failure(Exit::usage, "the order of the items in ", path_,
                  " may tell of its data, and --no-ids would hide a change of it; export with "
                  "--items-only first, and take the rows from that");
  }

  std::string path_;
  std::string output_;
  std::string name_;
  std::string catalogue_path_;
  std::string encoding_;
  std::vector<std::string> feature_columns_;
  ItemList retired_;
  lorank_image_options options_ = sized<lorank_image_options>();
  bool keeps_labels_ = true;
  bool keeps_ids_ = true;
  bool keeps_users_ = false;
  bool c_array_ = false;
};

}  // namespace

std::unique_ptr<Verb> export_verb() { return std::make_unique<Export>(); }

}  // namespace command
