// The item graph that train uses: the user's own, or one built from features or co-clusters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "readers/data.hpp"
#include "session.hpp"

namespace command {

struct Clusters : lorank_clusters {
  Finished job;  // They lie in its state.
};

Clusters clusters_of(const Session& session, const lorank_cocluster_options& options,
                     const lorank_matrix& matrix);

// A view of a file of features, whose matrix has the numbers themselves if they are dense.
View features_of(const Data& file, View view);

Matrix graph_of(const Session& session, const lorank_graph_options& options,
                const lorank_graph_input& input);

class ItemGraph {
 public:
  void declare(Options& options);

  // Reads the file that the options name. Adds its items to `items`, so that they get columns even
  // if no one has them, unless either side goes by position.
  void read(const Session& session, const Data& data, const std::string& encoding, Strings& items);

  // For the columns of `view`. None unless an option asks for one.
  std::optional<Matrix> build(const Session& session, const View& view,
                              const lorank_matrix& interactions, uint64_t seed);

  // Null unless the file is a catalogue.
  [[nodiscard]] const Labels* labels() const {
    return catalogue_path_.empty() ? nullptr : &file_->labels;
  }
  [[nodiscard]] bool is_wanted() const { return !path().empty() || cluster_count_; }
  [[nodiscard]] const std::string& path() const {
    return is_given() ? graph_path_ : features_path_.empty() ? catalogue_path_ : features_path_;
  }

 private:
  [[nodiscard]] bool is_given() const { return !graph_path_.empty(); }
  View match(const Session& session, const View& view);

  std::string catalogue_path_, features_path_, graph_path_;
  ReadOptions reading_;
  std::optional<uint32_t> cluster_count_;
  lorank_graph_options options_ = defaults(lorank_graph_defaults);
  std::optional<Data> file_;
};

}  // namespace command
