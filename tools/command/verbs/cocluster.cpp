#include <algorithm>

#include "input.hpp"
#include "item_graph.hpp"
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
    const float* const end = memberships.values + memberships.offsets[row + 1];
    const float* const largest =
        std::max_element(memberships.values + memberships.offsets[row], end);
    if (largest == end || *largest == 0) continue;
    members[memberships.columns[largest - memberships.values]].push_back({row, *largest});
  }
  return members;
}

void list_memberships(const char* side, const lorank_matrix& memberships, const lorank_strings& ids,
                      Report& report) {
  for (uint32_t row = 0; row < memberships.row_count; ++row) {
    for (uint32_t entry = memberships.offsets[row]; entry < memberships.offsets[row + 1]; ++entry) {
      if (memberships.values[entry] == 0) continue;
      report.add_row({side, std::string(string_at(ids, row)), memberships.columns[entry] + 1,
                      memberships.values[entry]});
    }
  }
}

// A cluster is shown by the columns that the most rows have, weighed by their membership.
void list_clusters(const lorank_clusters& clusters, const View& view, size_t shown_count,
                   Report& report) {
  const std::vector<uint32_t> degrees = column_sizes(view.matrix);
  const auto weight = [&](Member one) { return double(degrees[one.index]) * one.membership; };
  const std::vector<std::vector<Member>> rows = members_of(clusters.rows);
  std::vector<std::vector<Member>> columns = members_of(clusters.columns);
  report.begin_listing("clusters", {"cluster", "rows", "columns", {"top", "top columns"}});
  for (size_t cluster = 0; cluster < rows.size(); ++cluster) {
    std::vector<Member>& members = columns[cluster];
    std::stable_sort(members.begin(), members.end(),
                     [&](Member a, Member b) { return weight(a) > weight(b); });
    Words top;
    for (size_t place = 0; place < std::min(members.size(), shown_count); ++place) {
      const std::string_view label = string_at(view.labels, members[place].index);
      top.emplace_back(label.empty() ? string_at(view.column_ids, members[place].index) : label);
    }
    report.add_row({cluster + 1, rows[cluster].size(), members.size(), top});
  }
}

}  // namespace

void cocluster(Options& options, Session& session) {
  Words paths;
  std::string labels_path;
  uint32_t shown_count = 8;
  bool lists_all = false;
  lorank_cocluster_options fitting = defaults(lorank_cocluster_defaults);
  options.files(paths, "Interactions or documents, in any format");
  options.number("-k,--clusters", fitting.cluster_count, "Co-clusters to find", 1);
  options.number("-n", shown_count, "Items or terms to show for each", 1);
  options.text("--labels,--vocab", "FILE", labels_path, "The names of the items or terms");
  options.flag("--memberships", lists_all, "List the clusters of every row and column");
  options.group("Fitting");
  options.number("--seed", fitting.seed, "Of the random start");
  options.number("--passes", fitting.pass_limit, "The most passes of each stage", 1);
  options.number("--tolerance", fitting.tolerance, "Of the singular vectors");
  options.number("--overlap", fitting.membership_limit, "The most clusters that one is in", 1);
  options.number("--smoothing", fitting.smoothing, "Added to each degree, in mean degrees");
  options.number("--fuzzifier", fitting.fuzzifier, "Above 1; the higher, the more overlap", 1);
  Input input(Content::either, options);
  session.parse(options,
                "  lorank cocluster ratings.csv --clusters 10 --labels movies.csv\n"
                "  lorank cocluster counts.mtx --memberships > clusters.tsv");

  Data data = input.read(session, paths);
  const View view = filled_view(session, data, input.view_options(data, labels_path));
  const Clusters clusters = clusters_of(session, fitting, view.matrix);
  Report& report = session.report;
  if (lists_all) {
    report.begin_listing("memberships", {"side", "id", "cluster", "membership"});
    list_memberships("row", clusters.rows, view.row_ids, report);
    list_memberships("column", clusters.columns, view.column_ids, report);
  } else {
    list_clusters(clusters, view, shown_count, report);
  }
  const float* const values = clusters.singular_values;
  report.add({"singular_values", lists_all ? "" : "singular values"},
             std::vector<float>(values, values + clusters.rows.column_count));
  report.add({"loss", lists_all ? "" : "loss"}, clusters.loss);
}

}  // namespace command
