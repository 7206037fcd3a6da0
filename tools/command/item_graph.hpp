// The item graph that train uses: the user's own, or one built from features or co-clusters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "readers/dataset.hpp"
#include "session.hpp"

namespace command {

class ItemGraph {
 public:
  void declare(Options& options);

  // Reads the files that the options name, and matches their ids to the columns of `data`.
  // Items that only those files name become empty columns, unless either side goes by position.
  void read(const Session& session, Dataset& data);

  // None unless an option asks for one.
  std::optional<Matrix> build(const Session& session, const lorank_matrix& interactions,
                              uint64_t seed);

  [[nodiscard]] bool is_wanted() const { return !path().empty() || cluster_count_; }
  [[nodiscard]] const std::string& path() const {
    return graph_path_.empty() ? features_path_ : graph_path_;
  }

 private:
  std::string features_path_;
  std::string graph_path_;
  std::vector<std::string> feature_columns_;
  std::optional<uint32_t> cluster_count_;
  lorank_graph_options options_ = defaults(lorank_graph_defaults);
  Dataset file_;  // With a row for each item.
};

}  // namespace command
