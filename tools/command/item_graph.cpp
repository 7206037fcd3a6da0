#include "item_graph.hpp"

#include <algorithm>

#include "input.hpp"

namespace command {
namespace {

// Whether it says anything of an item that someone has.
bool reaches_data(const lorank_matrix& file, bool is_graph, const lorank_matrix& data) {
  const std::vector<uint32_t> user_counts = column_sizes(data);
  for (uint32_t item = 0; item < file.row_count; ++item) {
    if (user_counts[item] > 0 && file.offsets[item + 1] > file.offsets[item]) return true;
  }
  return is_graph && std::any_of(file.columns, file.columns + file.entry_count,
                                 [&](uint32_t item) { return user_counts[item] > 0; });
}

}  // namespace

// Each item has its row of numbers, or zeros. The view has the number of that row in the file.
View features_of(const Data& file, View view) {
  if (file.dense.empty()) return view;
  const lorank_matrix rows = view.matrix;
  const uint64_t width = file.column_count, count = width * rows.row_count;
  require(count <= LORANK_MAX_ENTRIES, Exit::limit, "the features are past the limit of ",
          LORANK_MAX_ENTRIES, " values");
  View dense{sized<lorank_dataset>(), Buffer(count * sizeof(float))};
  auto* const values = dense.memory.as<float>();
  std::fill_n(values, count, 0);
  for (uint32_t item = 0; item < rows.row_count; ++item) {
    if (rows.offsets[item] < rows.offsets[item + 1])
      std::copy_n(&file.dense[width * rows.columns[rows.offsets[item]]], width,
                  values + width * item);
  }
  dense.matrix = {rows.row_count, file.column_count, uint32_t(count), nullptr, nullptr, values};
  return dense;
}

Matrix graph_of(const Session& session, const lorank_graph_options& options,
                const lorank_graph_input& input) {
  const Finished job = session.run("building the graph", lorank_graph_measure, lorank_graph_init,
                                   lorank_graph_step, options, input);
  lorank_matrix weights{};
  call(lorank_graph_view, job.state.as<lorank_graph>(), &weights);
  return Matrix(weights);
}

Clusters clusters_of(const Session& session, const lorank_cocluster_options& options,
                     const lorank_matrix& matrix) {
  Clusters clusters{{},
                    session.run("co-clustering", lorank_cocluster_measure, lorank_cocluster_init,
                                lorank_cocluster_step, options, matrix)};
  call(lorank_cocluster_view, clusters.job.state.as<lorank_cocluster>(), &clusters);
  return clusters;
}

void ItemGraph::declare(Options& options) {
  options.group("Keeping similar items close");
  options.text("--catalogue", "FILE", catalogue_path_,
               "Each item's label, and tags, text or numbers");
  options.text("--features", "FILE", features_path_, "The same without the labels");
  options.list("--feature-columns", "COLUMN,...", reading_.feature_columns,
               "Of that table, to use");
  options.text("--graph", "FILE", graph_path_, "Pairs of similar items, with optional weights");
  options.number("--coclusters", cluster_count_, "Join items inside this many co-clusters", 1);
  options.choice("--cocluster-form", "hard|soft",
                 options_.soft != 0 ? "Soft weighs by membership [soft]" : "[hard]",
                 [this](uint32_t place) { options_.soft = place; });
  options.number("--neighbours", options_.neighbour_count, "Neighbours to keep for each item", 1);
}

void ItemGraph::read(const Session& session, const Data& data, const std::string& encoding,
                     Strings& items) {
  require(
      catalogue_path_ + features_path_ + graph_path_ == path() && !(is_given() && cluster_count_),
      Exit::usage,
      "--graph, --catalogue and --features cannot be used together, nor --graph with --coclusters");
  if (path().empty()) return;
  reading_.content = Content::graph;
  reading_.encoding = encoding;
  reading_.known_rows = data.column_count;
  Data& file =
      file_.emplace(is_given() ? read_data({path()}, reading_) : read_features(path(), reading_));
  const View own = noted_view(session, file);
  if (file.is_positional() && data.is_positional()) {
    const uint32_t column_count = is_given() ? data.column_count : file.column_count;
    require(file.row_count == data.column_count && file.column_count == column_count,
            Exit::bad_input, file.name, ": its shape is ", file.row_count, " x ", file.column_count,
            ", but the items need ", data.column_count, " x ", column_count);
  }
  if (file.is_positional() || data.is_positional()) return;
  items.append(own.rows(LORANK_ALSO));
  if (is_given()) items.append(own.columns(LORANK_ALSO));
}

// The file with a row for each item, and in a graph a column too.
View ItemGraph::match(const Session& session, const View& view) {
  const lorank_id_list items = view.columns(LORANK_ONLY);
  View matched = file_->view(led_by(items, is_given() ? items : lorank_id_list{}));
  require(reaches_data(matched.matrix, is_given(), view.seen), Exit::bad_input, file_->name,
          ": it says nothing of any item in the data, whose ids are spelt as ",
          excerpt(string_at(view.column_ids, 0)), " is");
  if (matched.unmatched_count > 0) {
    session.note(concat(file_->name, ": ", matched.unmatched_count,
                        " of its entries are for items that the data lacks"));
  }
  return matched;
}

std::optional<Matrix> ItemGraph::build(const Session& session, const View& view,
                                       const lorank_matrix& interactions, uint64_t seed) {
  if (!is_wanted()) return std::nullopt;
  const View file = file_ ? features_of(*file_, match(session, view)) : View{};
  if (is_given()) return Matrix(file.matrix);

  options_.sharp = file_ ? 1 : 0;
  lorank_graph_input input{};
  if (file_) input.features = &file.matrix;
  Clusters clusters{};
  if (cluster_count_) {
    lorank_cocluster_options options = defaults(lorank_cocluster_defaults);
    options.cluster_count = *cluster_count_;
    options.seed = seed;
    clusters = clusters_of(session, options, interactions);
    input.clusters = &clusters;
    input.interactions = &interactions;
  }
  return graph_of(session, options_, input);
}

}  // namespace command
