#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

bool is_sorted(const lorank_model& model) {
  auto sorting = sized<lorank_image_options>();
  sorting.items_only = sorting.keep_rare = sorting.sort_items = 1;
  return Model(model, &sorting).id == model.id;
}

}  // namespace

void export_model(Options& options, Session& session) {
  std::string path, output, name, catalogue_path;
  Words retired_ids;
  ReadOptions reading;
  auto writing = sized<lorank_image_options>();
  bool drops_labels = false, drops_ids = false, is_c_array = false, keeps_users = false;
  options.text("MODEL", "PATH", path, "From lorank train or lorank topics").required = true;
  options.text("-o,--output", "FILE", output, "The file to write").required = true;
  options.flag("--int8", writing.int8, "Store the factors in a quarter of the space");
  options.flag("--items-only", writing.items_only, "Leave out the users and what they have");
  options.flag("--keep-rare", writing.keep_rare,
               "With that, keep what one user or document alone has");
  options.text("--catalogue", "FILE", catalogue_path, "Add its items, placed by those like them");
  options.list("--feature-columns", "COLUMN,...", reading.feature_columns, "Of that table, to use");
  options.text("--encoding", "NAME", reading.encoding, "Of the catalogue [UTF-8]");
  options.texts("--retire", "ID,...|FILE", retired_ids, "Keep these items out of every list");
  options.flag("--no-labels", drops_labels, "Leave out the labels");
  options.flag("--no-ids", drops_ids, "Leave out the ids; rows then go by 0, 1 and so on");
  options.flag("--c-array", is_c_array,
               "Write the items as C: NAME.c with NAME.h, or NAME.h alone");
  options.flag("--keep-users", keeps_users, "Put the users and what they have in a C array too");
  options.text("--name", "NAME", name, "Of the array [lorank_image]");
  session.parse(
      options,
      "  lorank export model.lorank -o small.lorank --int8 --items-only\n"
      "  lorank export model.lorank -o new.lorank --catalogue movies.csv --retire 318,296\n"
      "  lorank export model.lorank -o model.c --int8 --c-array");
  if (name.empty()) name = "lorank_image";
  require(is_identifier(name), Exit::usage, "--name takes a C identifier, not ", excerpt(name));
  require(!keeps_users || writing.items_only == 0, Exit::usage,
          "--keep-users and --items-only cannot be used together");
  // Whoever holds a device can read its program.
  if (is_c_array && !keeps_users) writing.items_only = 1;
  check_output(output, {path, catalogue_path});

  Model model(path, session.isa());
  if (!retired_ids.empty() || !catalogue_path.empty()) model.require_topics(false);
  if (!catalogue_path.empty())
    model = with_new_items(session, model, read_features(catalogue_path, reading));
  const std::vector<uint32_t> retired = items_named(retired_ids, model, /*must_exist=*/true);
  const Buffer overlay = retired.empty() ? Buffer() : open_overlay(model, 0, retired.size());
  for (const uint32_t item : retired) call(lorank_overlay_retire, &model, item);
  require(!drops_ids || writing.items_only == 0 || is_sorted(model), Exit::usage,
          "the order of the items in ", path,
          " may tell of its data, and --no-ids would hide a change of it; export with "
          "--items-only first, and take the rows from that");
  if (drops_labels) model.items.labels = model.users.labels = {};
  if (drops_ids) model.items.ids = model.users.ids = {};
  writing.sort_items = 1;
  const Model written(model, &writing);
  if (written.id != model.id)
    session.note("the items are put in the order of their ids, so the model has a new id");

  is_c_array ? save_c_array(output, name, written.image(), written) : save(output, written.image());
  session.report.add({"output", "wrote"}, output);
  session.report.add({"bytes", "image bytes"}, written.image().size());
  session.report.add(
      {"users", model.is_topics() ? "documents in it" : "users in it, with their data"},
      written.users.count);
}

}  // namespace command
