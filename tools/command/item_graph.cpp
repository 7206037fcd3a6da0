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
lorank_matrix features_of(const Data& file, const lorank_matrix& view, std::vector<float>& values) {
  if (file.dense.empty()) return view;
  const size_t width = file.column_count;
  if (width * view.row_count > LORANK_MAX_ENTRIES) {
    throw Failure(Exit::limit, "the features are past the limit of ", LORANK_MAX_ENTRIES,
                  " values");
  }
  values.resize(width * view.row_count);
  for (uint32_t item = 0; item < view.row_count; ++item) {
    if (view.offsets[item] == view.offsets[item + 1]) continue;
    std::copy_n(&file.dense[width * view.columns[view.offsets[item]]], width,
                &values[width * item]);
  }
  return {view.row_count, file.column_count, static_cast<uint32_t>(values.size()),
          nullptr,        nullptr,           values.data()};
}

Matrix graph_of(const Session& session, const lorank_graph_options& options,
                const lorank_graph_input& input) {
  const Finished job = session.run("building the graph", lorank_graph_measure, lorank_graph_init,
                                   lorank_graph_step, options, input);
  lorank_matrix weights{};
  call(lorank_graph_view, job.state.as<lorank_graph>(), &weights);
  return Matrix(weights);
}

void declare_feature_columns(Options& options, std::vector<std::string>& columns) {
  options.add("--feature-columns", "COLUMN,...", "The columns of that table to use",
              [&columns](const std::string& list) {
                for (const std::string& name : comma_list(list)) columns.push_back(name);
              });
}

void ItemGraph::declare(Options& options) {
  options.group("Keeping similar items close");
  options.text("--catalogue", "FILE", catalogue_path_,
               "Each item's label, and tags, text or numbers");
  options.text("--features", "FILE", features_path_, "The same without the labels");
  declare_feature_columns(options, feature_columns_);
  options.text("--graph", "FILE", graph_path_, "Pairs of similar items, with optional weights");
  options.number("--coclusters", cluster_count_, "Join items inside this many co-clusters", 1);
  options.choice(
      "--cocluster-form", options_.soft, {{"soft", 1}, {"hard", 0}},
      options_.soft != 0 ? "Soft weighs by membership [soft]" : "Soft weighs by membership [hard]");
  options.number("--neighbours", options_.neighbour_count, "Neighbours to keep for each item", 1);
}

void ItemGraph::read(const Session& session, const Data& data, const std::string& encoding,
                     Strings& items) {
  const std::initializer_list<bool> files{is_given(), !catalogue_path_.empty(),
                                          !features_path_.empty()};
  if (std::count(files.begin(), files.end(), true) > 1 || (is_given() && cluster_count_)) {
    throw Failure(Exit::usage, "--graph, --catalogue and --features cannot be used together, nor ",
                  "--graph with --coclusters");
  }
  if (path().empty()) return;
  ReadOptions options;
  options.content = is_given() ? Content::graph : Content::features;
  options.encoding = encoding;
  options.known_rows = data.column_count;
  Data& file = file_.emplace(is_given() ? read_data({path()}, options)
                                        : read_features(path(), feature_columns_, options));
  const View own = noted_view(session, file);
  if (file.is_positional() && data.is_positional()) {
    const uint32_t column_count = is_given() ? data.column_count : file.column_count;
    if (file.row_count == data.column_count && file.column_count == column_count) return;
    throw Failure(Exit::bad_input, file.name, ": its shape is ", file.row_count, " x ",
                  file.column_count, ", but the items need ", data.column_count, " x ",
                  column_count);
  }
  if (file.is_positional() || data.is_positional()) return;
  items.append(own.rows(LORANK_ALSO));
  if (is_given()) items.append(own.columns(LORANK_ALSO));
}

// The file with a row for each item, and in a graph a column too.
View ItemGraph::match(const Session& session, const View& view) {
  auto options = sized<lorank_view_options>();
  options.rows = view.columns(LORANK_ONLY);
  if (is_given()) options.columns = options.rows;
  View matched = file_->view(options);
  if (!reaches_data(matched.matrix, is_given(), view.seen)) {
    throw Failure(Exit::bad_input, file_->name, ": it says nothing of any item in the data");
  }
  if (matched.unmatched_count > 0) {
    session.note(concat(file_->name, ": ", matched.unmatched_count,
                        " of its entries are for items that the data lacks"));
  }
  return matched;
}

std::optional<Matrix> ItemGraph::build(const Session& session, const View& view,
                                       const lorank_matrix& interactions, uint64_t seed) {
  if (!is_wanted()) return std::nullopt;
  const View file = file_ ? match(session, view) : View{};
  if (is_given()) return Matrix(file.matrix);

  std::vector<float> values;
  const lorank_matrix features = file_ ? features_of(*file_, file.matrix, values) : file.matrix;
  options_.sharp = file_ ? 1 : 0;
  lorank_graph_input input{};
  if (file_) input.features = &features;
  Finished clustering;
  lorank_clusters clusters{};
  if (cluster_count_) {
    lorank_cocluster_options options = defaults(lorank_cocluster_defaults);
    options.cluster_count = *cluster_count_;
    options.seed = seed;
    clustering = session.run("co-clustering", lorank_cocluster_measure, lorank_cocluster_init,
                             lorank_cocluster_step, options, interactions);
    call(lorank_cocluster_view, clustering.state.as<lorank_cocluster>(), &clusters);
    input.clusters = &clusters;
    input.interactions = &interactions;
  }
  return graph_of(session, options_, input);
}

}  // namespace command
