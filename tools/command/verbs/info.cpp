#include <array>
#include <iomanip>

#include "input.hpp"
#include "model.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

Report describe_library(const Session& session) {
  const lorank_library built = library();
  Report report;
  report.add("version", "version", std::string(built.version));
  report.add("back_end", "SIMD back end", std::string(built.back_end));
  report.add("isas", "instruction sets",
             std::vector<std::string>(built.isa_names, built.isa_names + built.isa_count));
  report.add("threads", "threads", uint64_t{session.executor().worker_count});
  report.add("format_version", "model format", uint64_t{built.format_version});
  return report;
}

Report describe_model(const Model& file) {
  constexpr std::array kinds{"bpr", "climf", "climf-published", "plsa"};
  const lorank_model& model = file.view();
  Report report;
  report.add("kind", "kind", std::string(kinds.at(model.kind - LORANK_BPR)));
  report.add("id", "model id", concat(std::hex, std::setfill('0'), std::setw(16), model.id));
  report.add("rank", "rank", uint64_t{model.rank});
  report.add("users", file.is_topics() ? "documents" : "users", uint64_t{model.users.count});
  report.add("items", file.is_topics() ? "terms" : "items", uint64_t{model.items.count});
  report.add("seen", file.is_topics() ? "" : "seen entries", uint64_t{model.seen.entry_count});
  report.add("events", model.histories.offsets == nullptr ? "" : "events",
             uint64_t{model.histories.event_count});
  report.add("precision", "precision",
             std::string(model.items.scales == nullptr ? "float32" : "int8"));
  report.add("ids", "ids", model.items.ids.offsets != nullptr);
  report.add("labels", "labels", model.items.labels.offsets != nullptr);
  report.add("bytes", "bytes", file.byte_count());
  report_mix(model, report);
  return report;
}

Report describe_data(Format format, const View& view) {
  Report report;
  report.add("format", "format", std::string(format_names.at(static_cast<size_t>(format))));
  report.add("rows", "rows", uint64_t{view.matrix.row_count});
  report.add("columns", "columns", uint64_t{view.matrix.column_count});
  report.add("entries", "entries", uint64_t{view.matrix.entry_count});
  report.add("total", "total of the values", total_of(view.matrix));
  report.add("left_out", "rows left out", view.missing_id_count + view.zero_count + view.low_count);
  report.add("first_row_id", "first row's id", std::string(string_at(view.row_ids, 0)));
  report.add("first_column_id", "first column's id", std::string(string_at(view.column_ids, 0)));
  return report;
}

class Info : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", model_path_, "A model to verify and describe");
    options.text("--data", "FILE", data_path_, "A data file to read and describe");
    input_.declare(options);
    return {"info", "Describe a model, a data file, or this build",
            "  lorank info\n"
            "  lorank info model.lorank\n"
            "  lorank info --data ratings.csv",
            options};
  }

  Report run(Session& session) override {
    if (!model_path_.empty() && !data_path_.empty()) {
      throw Failure(Exit::usage, "info takes a model or --data, not both");
    }
    if (!data_path_.empty()) {
      Data data = input_.read(session, {data_path_});
      lorank_view_options options = input_.view_options(data);
      options.by_content = 0;
      return describe_data(data.format, filled_view(session, data, options));
    }
    if (!model_path_.empty()) return describe_model(Model(model_path_, session.isa()));
    return describe_library(session);
  }

 private:
  std::string model_path_;
  std::string data_path_;
  Input input_{Content::either};
};

}  // namespace

std::unique_ptr<Verb> info_verb() { return std::make_unique<Info>(); }

}  // namespace command
