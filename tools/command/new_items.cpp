#include "new_items.hpp"

#include <algorithm>
#include <map>

#include "input.hpp"
#include "item_graph.hpp"

namespace command {
namespace {

// The model's items and then the catalogue's others.
struct Items {
  Strings ids;
  std::vector<std::string> labels;
  std::vector<uint32_t> placed;    // Those that have a vector,
  std::vector<uint32_t> unplaced;  // and those of the catalogue that need one.
};

Items match(const Model& file, Data& catalogue, const View& view) {
  const lorank_table& table = file.view().items;
  std::vector<bool> is_described(table.count);
  Strings others;
  for (uint32_t row = 0; row < view.matrix.row_count; ++row) {
    const std::string_view id = string_at(view.row_ids, row);
    const uint32_t item = file.find(LORANK_ITEMS, id);
    item == LORANK_NONE ? others.append(id) : void(is_described[item] = true);
  }
  Items items{file.names_for(LORANK_ITEMS, catalogue), {}, {}, {}};
  items.ids.append(others.list(LORANK_ALSO));
  for (uint32_t item = 0; item < items.ids.size(); ++item) {
    const float norm = item < table.count ? table.norms[item] : 0;
    const bool has_row = item >= table.count || is_described[item];
    const std::string& label =
        items.labels.emplace_back(item < table.count ? string_at(table.labels, item) : "");
    if (norm > 0) items.placed.push_back(item);
    if (norm == 0 && has_row) items.unplaced.push_back(item);
    if (!has_row && catalogue.dense.empty())
      catalogue.log.add_text(items.ids[item], "label\t" + label);
  }
  return items;
}

// Rows from `first` to `end` of a matrix, which then borrows `offsets`.
lorank_matrix rows_of(lorank_matrix matrix, uint32_t first, uint32_t end,
                      std::vector<uint32_t>& offsets) {
  const auto offset = [&](uint32_t row) {
    return matrix.offsets == nullptr ? row * matrix.column_count : matrix.offsets[row];
  };
  for (uint32_t row = first; row <= end; ++row) offsets.push_back(offset(row) - offset(first));
  const bool is_dense = matrix.offsets == nullptr;
  return {end - first,
          matrix.column_count,
          offsets.back(),
          is_dense ? nullptr : offsets.data(),
          is_dense ? nullptr : matrix.columns + offset(first),
          matrix.values + offset(first)};
}

// A vector for each unplaced item, blended from its nearest.
std::vector<float> place(Session& session, const Model& file, Data& catalogue, const Items& items) {
  Strings order;
  for (const uint32_t item : items.placed) order.append(items.ids[item]);
  for (const uint32_t item : items.unplaced) order.append(items.ids[item]);
  auto choice = sized<lorank_view_options>();
  choice.rows = order.list(LORANK_ONLY);
  const View view = catalogue.view(choice);
  std::vector<float> values;
  const lorank_matrix all = features_of(catalogue, view.matrix, values);
  const auto placed_count = static_cast<uint32_t>(items.placed.size());
  std::vector<uint32_t> offsets, later_offsets;
  const lorank_matrix features = rows_of(all, 0, placed_count, offsets);
  const lorank_matrix newcomers = rows_of(all, placed_count, all.row_count, later_offsets);
  lorank_graph_options options = defaults(lorank_graph_defaults);
  options.sharp = 1;
  const Matrix graph = graph_of(session, options, {&features, nullptr, nullptr, &newcomers});

  lorank_matrix nearest = graph.view();
  if (nearest.entry_count == 0 && items.ids.size() > file.view().items.count) {
    throw Failure(Exit::bad_input, catalogue.name,
                  ": its new items have nothing in common with what ", "is known of those of ",
                  file.path(), "; pass a catalogue that describes those too");
  }
  std::vector<uint32_t> columns(nearest.columns, nearest.columns + nearest.entry_count);
  for (uint32_t& column : columns) column = items.placed[column];
  nearest.columns = columns.data();
  nearest.column_count = file.view().items.count;
  std::vector<float> vectors(items.unplaced.size() * file.view().rank);
  session.serve(lorank_model_blend, &file.view(), uint32_t{LORANK_ITEMS}, &nearest, vectors.data());
  return vectors;
}

}  // namespace

Buffer with_new_items(Session& session, const Model& file, Data& catalogue) {
  lorank_model model = file.view();
  if (model.items.ids.offsets == nullptr || catalogue.is_positional()) {
    throw Failure(Exit::bad_input, "a catalogue is matched by id, so both files need ids");
  }
  const Items items = match(file, catalogue, noted_view(session, catalogue));
  const std::vector<float> vectors =
      items.unplaced.empty() ? std::vector<float>() : place(session, file, catalogue, items);

  // An overlay's ids are short, so the items go by their rows until they have been written.
  model.items.ids = {};
  const Buffer overlay = open_overlay(model, items.unplaced.size(), 0);
  for (size_t number = 0; number < items.unplaced.size(); ++number) {
    call(lorank_overlay_add, &model, uint32_t{LORANK_ITEMS},
         as_text(std::to_string(items.unplaced[number])), &vectors[number * model.rank], 0U,
         nullptr);
  }
  const Buffer numbered = image_of(model);
  model = opened(numbered);
  Strings ids;
  ids.append({file.view().items.ids, file.view().items.count, LORANK_ALSO});
  while (ids.size() < items.ids.size()) ids.append(items.ids[ids.size()]);

  // Of several labels for one item, the same one wins in any order.
  std::map<std::string_view, std::string_view> given;
  for (uint32_t row = 0; row < catalogue.labels.ids.size(); ++row) {
    std::string_view& label = given[catalogue.labels.ids[row]];
    label = std::max(label, catalogue.labels.labels[row]);
  }
  Strings labels;
  for (uint32_t item = 0; item < ids.size(); ++item) {
    const std::string_view label = given[items.ids[item]];
    labels.append(label.empty() ? items.labels[item] : label);
  }
  model.items.ids = ids.view();
  model.items.labels = labels.view().byte_count > 0 ? labels.view() : lorank_strings{};
  session.note(concat("placed ", counted(items.unplaced.size(), "item"), " by the catalogue"));
  return image_of(model);
}

}  // namespace command
