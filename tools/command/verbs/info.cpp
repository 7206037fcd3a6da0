#include <array>
#include <iomanip>

#include "input.hpp"
#include "model.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

void describe_library(const Session& session, Report& report) {
  const lorank_library built = library();
  report.add("version", built.version);
  report.add({"back_end", "SIMD back end"}, built.back_end);
  report.add({"isas", "instruction sets"},
             Words(built.isa_names, built.isa_names + built.isa_count));
  report.add("threads", session.executor().worker_count);
  report.add({"format_version", "model format"}, built.format_version);
}

void describe_model(const Model& model, Report& report) {
  constexpr std::array kinds{"bpr", "climf", "climf-published", "plsa"};
  report.add("kind", kinds.at(model.kind - LORANK_BPR));
  report.add({"id", "model id"}, concat(std::hex, std::setfill('0'), std::setw(16), model.id));
  report.add("rank", model.rank);
  report.add({"users", model.is_topics() ? "documents" : "users"}, model.users.count);
  report.add({"items", model.is_topics() ? "terms" : "items"}, model.items.count);
  report.add({"seen", model.is_topics() ? "" : "seen entries"}, model.seen.entry_count);
  report.add_if_any("events", model.histories.event_count);
  report.add("precision", model.items.scales == nullptr ? "float32" : "int8");
  report.add("ids", model.items.ids.offsets != nullptr);
  report.add("labels", model.items.labels.offsets != nullptr);
  report.add("bytes", model.image().size());
  report_mix(model, report);
}

void describe_data(Format format, const View& view, Report& report) {
  report.add("format", std::string(parts_of(format_names, '|').at(static_cast<size_t>(format))));
  report.add("rows", view.matrix.row_count);
  report.add("columns", view.matrix.column_count);
  report.add("entries", view.matrix.entry_count);
  report.add({"total", "total of the values"}, total_of(view.matrix));
  report.add({"left_out", "rows left out"},
             view.missing_id_count + view.zero_count + view.low_count);
  report.add({"first_row_id", "first row's id"}, std::string(string_at(view.row_ids, 0)));
  report.add({"first_column_id", "first column's id"}, std::string(string_at(view.column_ids, 0)));
}

}  // namespace

void info(Options& options, Session& session) {
  std::string model_path, data_path;
  options.text("MODEL", "PATH", model_path, "A model to verify and describe");
  options.text("--data", "FILE", data_path, "A data file to read and describe");
  Input input(Content::either, options);
  session.parse(options,
                "  lorank info\n  lorank info model.lorank\n  lorank info --data ratings.csv");
  require(model_path.empty() || data_path.empty(), Exit::usage,
          "info takes a model or --data, not both");
  if (!model_path.empty()) return describe_model(Model(model_path, session.isa()), session.report);
  if (data_path.empty()) return describe_library(session, session.report);
  Data data = input.read(session, {data_path});
  lorank_view_options viewing = input.view_options(data);
  viewing.by_content = 0;
  describe_data(data.format, filled_view(session, data, viewing), session.report);
}

}  // namespace command
