#include "item_graph.hpp"

#include <algorithm>

#include "input.hpp"

namespace command {
namespace {

// Spreads a matrix out into `values`, and returns the library's dense view of them.
lorank_matrix as_dense(const lorank_matrix& matrix, std::vector<float>& values) {
  const uint64_t count = uint64_t{matrix.row_count} * matrix.column_count;
  if (count > LORANK_MAX_ENTRIES) {
    throw Failure(Exit::limit, "the features are past the limit of ", LORANK_MAX_ENTRIES,
                  " values");
  }
  values.resize(count);
  for (size_t row = 0; row < matrix.row_count; ++row) {
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      values[row * matrix.column_count + matrix.columns[entry]] = matrix.values[entry];
    }
  }
  return {matrix.row_count, matrix.column_count, static_cast<uint32_t>(count), nullptr,
          nullptr,          values.data()};
}

}  // namespace

void ItemGraph::declare(Options& options) {
  options.group("Keeping similar items close");
  options.text("--features", "FILE", features_path_, "Tags or numbers for each item");
  options.add("--feature-columns", "COLUMN,...", "The columns of that table to use",
              [this](const std::string& list) {
                for (const std::string& name : comma_list(list)) feature_columns_.push_back(name);
              });
  options.text("--graph", "FILE", graph_path_, "Pairs of similar items, with optional weights");
  options.number("--coclusters", cluster_count_, "Join items inside this many co-clusters", 1);
  options.choice(
      "--cocluster-form", options_.soft, {{"soft", 1}, {"hard", 0}},
      options_.soft != 0 ? "Soft weighs by membership [soft]" : "Soft weighs by membership [hard]");
  options.number("--neighbours", options_.neighbour_count, "Neighbours to keep for each item", 1);
}

void ItemGraph::read(const Session& session, Dataset& data) {
  const bool is_graph = !graph_path_.empty();
  if (is_graph && (!features_path_.empty() || cluster_count_)) {
    throw Failure(Exit::usage, "--graph cannot be used with --features or --coclusters");
  }
  if (path().empty()) return;
  Names items = data.columns;
  const Stage stage = session.stage("reading");
  Lines lines(path());
  if (is_graph) {
    ReadOptions options;
    options.content = Content::interactions;
    options.known_rows = items.size();
    file_ = read_dataset(lines, options);
  } else {
    file_ = read_features(lines, feature_columns_, items.size());
  }
  note_reading(session, file_);
  if (!file_.is_positional() && !data.is_positional()) {
    items.add_all(file_.rows);
    if (is_graph) items.add_all(file_.columns);
    items = items.sorted();
  }
  const uint32_t column_count = is_graph ? items.size() : file_.columns.size();
  if (file_.is_positional() && data.is_positional() &&
      (file_.rows.size() != items.size() || file_.columns.size() != column_count)) {
    throw Failure(Exit::bad_input, file_.name, ": its shape is ", file_.rows.size(), " x ",
                  file_.columns.size(), ", but the items need ", items.size(), " x ", column_count);
  }

  const std::vector<uint32_t> rows = items.find_all(file_.rows);
  const std::vector<uint32_t> columns =
      is_graph ? items.find_all(file_.columns) : in_order(column_count);
  file_.matrix = file_.matrix.moved(rows, items.size(), columns, column_count);
  const auto has_old_item = [&](const Names& ids) {
    const std::vector<uint32_t> places = data.columns.find_all(ids);
    return std::any_of(places.begin(), places.end(),
                       [](uint32_t one) { return one != LORANK_NONE; });
  };
  if (file_.entry_count() == 0 ||
      !(has_old_item(file_.rows) || (is_graph && has_old_item(file_.columns)))) {
    throw Failure(Exit::bad_input, file_.name, ": it says nothing of any item in ", data.name);
  }
  const auto unknown = std::count(rows.begin(), rows.end(), LORANK_NONE);
  if (unknown > 0) session.note(concat(unknown, " of its items are not in ", data.name));
  const uint32_t added = items.size() - data.columns.size();
  if (added == 0) return;
  data.arrange(data.rows, std::move(items));
  session.note(concat(added, " of its items, which no one has yet, are added"));
}

std::optional<Matrix> ItemGraph::build(const Session& session, const lorank_matrix& interactions,
                                       uint64_t seed) {
  if (!graph_path_.empty()) return std::move(file_.matrix);
  if (!is_wanted()) return std::nullopt;

  std::vector<float> values;
  const lorank_matrix sparse = file_.matrix.view();
  const lorank_matrix features = file_.dense ? as_dense(sparse, values) : sparse;
  lorank_graph_input input{};
  if (!features_path_.empty()) input.features = &features;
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
  const Finished job = session.run("building the graph", lorank_graph_measure, lorank_graph_init,
                                   lorank_graph_step, options_, input);
  lorank_matrix weights{};
  call(lorank_graph_view, job.state.as<lorank_graph>(), &weights);
  return Matrix(weights);
}

}  // namespace command
