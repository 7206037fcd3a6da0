#include <algorithm>

#include "input.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

struct Member {
  uint32_t index;  // A row or a column of the data.
  float membership;
};

// For each cluster, those whose largest membership is in it.
std::vector<std::vector<Member>> members_of(const lorank_matrix& memberships) {
  std::vector<std::vector<Member>> members(memberships.column_count);
  for (uint32_t row = 0; row < memberships.row_count; ++row) {
    const float* const begin = memberships.values + memberships.offsets[row];
    const float* const end = memberships.values + memberships.offsets[row + 1];
    const float* const largest = std::max_element(begin, end);
    if (largest == end || *largest == 0) continue;
    members[memberships.columns[largest - memberships.values]].push_back({row, *largest});
  }
  return members;
}

void add_memberships(const char* side, const lorank_matrix& memberships, const lorank_strings& ids,
                     Listing& listing) {
  for (uint32_t row = 0; row < memberships.row_count; ++row) {
    for (uint32_t entry = memberships.offsets[row]; entry < memberships.offsets[row + 1]; ++entry) {
      if (memberships.values[entry] == 0) continue;
      listing.rows.push_back({std::string(side), std::string(string_at(ids, row)),
                              uint64_t{memberships.columns[entry]} + 1,
                              double{memberships.values[entry]}});
    }
  }
}

class Cocluster : public Verb {
 public:
  Usage usage() override {
    Options options;
    declare_files(options, paths_, "Interactions or documents, in any format");
    options.number("-k,--clusters", options_.cluster_count, "Co-clusters to find", 1);
    options.number("-n", shown_count_, "Items or terms to show for each", 1);
    options.text("--labels,--vocab", "FILE", labels_path_, "The names of the items or terms");
    options.flag("--memberships", memberships_, "List the clusters of every row and column");
    options.group("Fitting");
    options.number("--seed", options_.seed, "Of the random start");
    options.number("--passes", options_.pass_limit, "The most passes of each stage", 1);
    options.number("--tolerance", options_.tolerance, "Of the singular vectors");
    options.number("--overlap", options_.membership_limit, "The most clusters that one is in", 1);
    options.number("--smoothing", options_.smoothing, "Added to each degree, in mean degrees");
    options.number("--fuzzifier", options_.fuzzifier, "Above 1; the higher, the more overlap", 1);
    input_.declare(options);
    return {"cocluster", "Group users with their items, or documents with their terms",
            "  lorank cocluster ratings.csv --clusters 10 --labels movies.csv\n"
            "  lorank cocluster counts.mtx --memberships > clusters.tsv",
            options};
  }

  Report run(Session& session) override {
    Data data = input_.read(session, paths_);
    const View view = filled_view(session, data, input_.view_options(data, labels_path_));
    const Finished job =
        session.run("co-clustering", lorank_cocluster_measure, lorank_cocluster_init,
                    lorank_cocluster_step, options_, view.matrix);
    lorank_clusters clusters{};
    call(lorank_cocluster_view, job.state.as<lorank_cocluster>(), &clusters);

    Report report;
    if (memberships_) {
      Listing& listing = report.listings.emplace_back();
      listing.key = "memberships";
      for (const char* key : {"side", "id", "cluster", "membership"}) {
        listing.headings.push_back({key, key});
      }
      add_memberships("row", clusters.rows, view.row_ids, listing);
      add_memberships("column", clusters.columns, view.column_ids, listing);
    } else {
      report.listings.push_back(summary(clusters, view));
    }
    const float* const values = clusters.singular_values;
    report.add("singular_values", memberships_ ? "" : "singular values",
               std::vector<float>(values, values + clusters.rows.column_count));
    report.add("loss", memberships_ ? "" : "loss", clusters.loss);
    return report;
  }

 private:
  // A cluster is shown by the columns that the most rows have, weighed by their membership.
  [[nodiscard]] Listing summary(const lorank_clusters& clusters, const View& view) const {
    const std::vector<uint32_t> degrees = column_sizes(view.matrix);
    const auto weight = [&](Member one) {
      return static_cast<double>(degrees[one.index]) * one.membership;
    };

    const std::vector<std::vector<Member>> rows = members_of(clusters.rows);
    std::vector<std::vector<Member>> columns = members_of(clusters.columns);
    Listing listing{
        "clusters",
        {{"cluster", "cluster"}, {"rows", "rows"}, {"columns", "columns"}, {"top", "top columns"}},
        {}};
    for (size_t cluster = 0; cluster < rows.size(); ++cluster) {
      std::vector<Member>& members = columns[cluster];
      std::sort(members.begin(), members.end(), [&](Member a, Member b) {
        return std::pair(weight(a), b.index) > std::pair(weight(b), a.index);
      });
      std::vector<std::string> top;
      for (size_t place = 0; place < members.size() && place < shown_count_; ++place) {
        const uint32_t column = members[place].index;
        const std::string_view label = string_at(view.labels, column);
        top.emplace_back(label.empty() ? string_at(view.column_ids, column) : label);
      }
      listing.rows.push_back(
          {uint64_t{cluster + 1}, uint64_t{rows[cluster].size()}, uint64_t{members.size()}, top});
    }
    return listing;
  }

  Paths paths_;
  std::string labels_path_;
  uint32_t shown_count_ = 8;
  bool memberships_ = false;
  lorank_cocluster_options options_ = defaults(lorank_cocluster_defaults);
  Input input_{Content::either};
};

}  // namespace

std::unique_ptr<Verb> cocluster_verb() { return std::make_unique<Cocluster>(); }

}  // namespace command
