// Puts a catalogue's items into a trained model, with no training.
#include "input.hpp"
#include "item_graph.hpp"
#include "model.hpp"

namespace command {
namespace {

// The model's items and then the catalogue's others.
struct Items {
  Strings ids;
  std::vector<uint32_t> placed;    // Those that have a vector,
  std::vector<uint32_t> unplaced;  // and those of the catalogue that need one.
};

std::vector<bool> retired_items(Session& session, const Model& model) {
  const std::vector<float> no_taste(model.rank);
  auto query = sized<lorank_query>();
  query.count = 1;
  query.vectors = no_taste.data();
  query.retired = 1;
  const Lists all(1, model.items.count);
  session.serve(lorank_model_top, &model, &query, &all);
  std::vector<bool> is_retired(model.items.count);
  for (uint32_t place = 0; place < all.counts[0]; ++place) is_retired[all.row(0, place)] = true;
  return is_retired;
}

bool has_vector(const Model& model, uint32_t item) {
  std::vector<float> vector(model.rank);
  call(lorank_model_read, &model, uint32_t{LORANK_ITEMS}, item, 1U, vector.data());
  return vector != std::vector<float>(model.rank);
}

// An item that the catalogue lacks is described by its label.
Items match(Session& session, const Model& model, Data& catalogue, const View& view) {
  Items items{model.names_for(LORANK_ITEMS, catalogue), {}, {}};
  std::vector<bool> is_described(model.items.count);
  for (uint32_t row = 0; row < view.matrix.row_count; ++row) {
    const std::string_view id = string_at(view.row_ids, row);
    const uint32_t item = model.find(LORANK_ITEMS, id);
    item == LORANK_NONE ? items.ids.append(id) : void(is_described[item] = true);
  }
  const std::vector<bool> is_retired = retired_items(session, model);
  for (uint32_t item = 0; item < items.ids.size(); ++item) {
    const bool is_new = item >= model.items.count;
    const bool has_row = is_new || is_described[item];
    if (!is_new && has_vector(model, item)) {
      items.placed.push_back(item);
    } else if (has_row && (is_new || !is_retired[item])) {
      items.unplaced.push_back(item);
    }
    if (!has_row && catalogue.dense.empty())
      catalogue.log.add_text(items.ids[item],
                             concat("label\t", string_at(model.items.labels, item)));
  }
  return items;
}

// A vector for each unplaced item, blended from its nearest.
std::vector<float> place(Session& session, const Model& model, Data& catalogue,
                         const Items& items) {
  const View all = catalogue.view();
  const auto features_for = [&](const std::vector<uint32_t>& part) {
    Strings ids;
    for (const uint32_t item : part) ids.append(items.ids[item]);
    return features_of(catalogue,
                       catalogue.view(led_by(ids.list(LORANK_ONLY), all.columns(LORANK_ONLY))));
  };
  const View placed = features_for(items.placed), unplaced = features_for(items.unplaced);
  lorank_graph_options options = defaults(lorank_graph_defaults);
  options.sharp = 1;
  Matrix nearest = graph_of(session, options, {&placed.matrix, nullptr, nullptr, &unplaced.matrix});
  require(nearest.entry_count > 0 || items.ids.size() == model.items.count, Exit::bad_input,
          catalogue.name, ": its new items have nothing in common with what is known of those of ",
          model.path, "; pass a catalogue that describes those too");
  std::vector<uint32_t> columns(nearest.columns, nearest.columns + nearest.entry_count);
  for (uint32_t& column : columns) column = items.placed[column];
  nearest.columns = columns.data();
  nearest.column_count = model.items.count;
  std::vector<float> vectors(items.unplaced.size() * model.rank);
  session.serve(lorank_model_blend, &model, uint32_t{LORANK_ITEMS}, &nearest, vectors.data());
  return vectors;
}

}  // namespace

Model with_new_items(Session& session, const Model& model, Data catalogue) {
  require(model.items.ids.offsets != nullptr && !catalogue.is_positional(), Exit::bad_input,
          "a catalogue is matched by id, so both files need ids");
  const Items items = match(session, model, catalogue, noted_view(session, catalogue));
  const std::vector<float> vectors =
      items.unplaced.empty() ? std::vector<float>() : place(session, model, catalogue, items);

  // An overlay's ids are short, so the items go by their rows until they have been written.
  lorank_model numbered = static_cast<const lorank_model&>(model);
  numbered.items.ids = {};
  const Buffer overlay = open_overlay(numbered, items.unplaced.size(), 0);
  for (size_t number = 0; number < items.unplaced.size(); ++number) {
    call(lorank_overlay_add, &numbered, uint32_t{LORANK_ITEMS},
         as_text(std::to_string(items.unplaced[number])), &vectors[number * model.rank], 0U,
         nullptr);
  }
  Model grown(numbered);

  lorank_view_options labelling = led_by({}, items.ids.list(LORANK_ONLY));
  catalogue.labels.add_to(labelling);
  const View given = EventLog().view(labelling);
  Strings ids, labels;
  for (uint32_t item = 0; item < items.ids.size(); ++item) {
    const Name old = item < model.items.count ? name_of(model, LORANK_ITEMS, item) : Name{};
    ids.append(item < model.items.count ? old.id : items.ids[item]);
    labels.append(string_at(given.labels, item).empty() ? old.label
                                                        : string_at(given.labels, item));
  }
  grown.items.ids = ids.view();
  grown.items.labels = labels.view().byte_count > 0 ? labels.view() : lorank_strings{};
  session.note(concat("placed ", counted(items.unplaced.size(), "item"), " by the catalogue"));
  Model result(grown, nullptr);
  result.path = model.path;
  return result;
}

}  // namespace command
