#include <algorithm>
#include <cctype>
#include <filesystem>

#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

bool is_identifier(const std::string& name) {
  const auto is_allowed = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  return !name.empty() && !is_digit(name[0]) && std::all_of(name.begin(), name.end(), is_allowed);
}

// No id or label is written as text, so none can end a comment or a string.
std::string c_source(std::string_view image, const lorank_model& model, const std::string& name,
                     bool is_header) {
  std::string macro = name;
  for (char& byte : macro) byte = static_cast<char>(std::toupper(byte));
  std::ostringstream source;
  source << "/* A lorank model image, written by lorank export. Pass it to lorank_model_open. */\n"
         << "#ifndef " << macro << "_SIZE\n\n"
         << "#define " << macro << "_SIZE " << image.size() << "u\n"
         << "#define " << macro << "_RANK " << model.rank << "u\n"
         << "#define " << macro << "_ITEMS " << model.items.count << "u\n"
         << "#define " << macro << "_USERS " << model.users.count << "u\n"
         << "#define " << macro << "_SCRATCH " << LORANK_SERVING_SCRATCH(model.rank) << "u\n\n"
         << "#if defined(_MSC_VER)\n__declspec(align(16))\n"
         << "#else\n__attribute__((aligned(16)))\n#endif\n"
         << (is_header ? "static " : "") << "const unsigned char " << name << "[" << macro
         << "_SIZE] = {";
  constexpr size_t bytes_a_line = 16;
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = source.str();
  for (size_t place = 0; place < image.size(); ++place) {
    const auto byte = static_cast<unsigned char>(image[place]);
    if (place % bytes_a_line == 0) text += "\n ";
    text += {' ', '0', 'x', digits[byte >> 4], digits[byte & 15], ','};
  }
  return text += "\n};\n\n#endif\n";
}

// A model's items in the order of their ids. Any other order may be the one in which they first
// came, which spells out the first user's history or the first document.
class SortedItems {
 public:
  explicit SortedItems(const Model& file) : file_(file), order_(in_order(file.view().items.count)) {
    std::vector<std::string> ids;
    ids.reserve(order_.size());
    for (const uint32_t item : order_) ids.push_back(name_of(file.view(), LORANK_ITEMS, item).id);
    // An earlier export has left its rare terms without ids, and they stay where they are.
    std::vector<uint32_t> named;
    std::copy_if(order_.begin(), order_.end(), std::back_inserter(named),
                 [&](uint32_t item) { return !ids[item].empty(); });
    std::sort(named.begin(), named.end(),
              [&](uint32_t one, uint32_t other) { return comes_before(ids[one], ids[other]); });
    auto next = named.begin();
    for (uint32_t& item : order_) {
      if (!ids[item].empty()) item = *next++;
      ids_.append(ids[item]);
    }
  }

  [[nodiscard]] bool moves_any() const { return !std::is_sorted(order_.begin(), order_.end()); }

  // Without the library's own parts it gets a new model id, which refuses what holds the old rows.
  lorank_model view() {
    lorank_model model = file_.view();
    labels_ = file_.labels(order_);
    for (const uint32_t item : order_) popularity_.push_back(model.popularity[item]);
    model.items = file_.read_rows(LORANK_ITEMS, order_, factors_);
    model.items.ids = ids_.view();
    model.items.labels = labels_.view();
    model.popularity = popularity_.data();
    model.sketch = nullptr;
    model.seen = {};
    return model;
  }

 private:
  const Model& file_;
  std::vector<uint32_t> order_;
  Strings ids_;
  Strings labels_;
  std::vector<float> factors_;
  std::vector<float> popularity_;
};

class Export : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", path_, "From lorank train or lorank topics").required = true;
    options.text("-o,--output", "FILE", output_, "The file to write").required = true;
    options.flag("--int8", options_.int8, "Store the factors in a quarter of the space");
    options.flag("--items-only", options_.items_only, "Leave out the users and what they have");
    options.flag("--no-labels", keeps_labels_, "Leave out the labels", false);
    options.flag("--no-ids", keeps_ids_, "Leave out the ids; rows then go by 0, 1 and so on",
                 false);
    options.flag("--c-array", c_array_, "Write C source for a device, with the items only");
    options.flag("--keep-users", keeps_users_, "Put the users and what they have in a C array too");
    options.text("--name", "NAME", name_, "Of the array [lorank_image]");
    return {"export", "Write a model for a device: smaller, or as a C array",
            "  lorank export model.lorank -o small.lorank --int8 --items-only\n"
            "  lorank export model.lorank -o model.h --int8 --c-array",
            options};
  }

  Report run(Session& session) override {
    if (name_.empty()) name_ = "lorank_image";
    if (!is_identifier(name_)) {
      throw Failure(Exit::usage, "--name takes a C identifier, not ", excerpt(name_));
    }
    if (keeps_users_ && options_.items_only != 0) {
      throw Failure(Exit::usage, "--keep-users and --items-only cannot be used together");
    }
    // Whoever holds a device can read its program.
    if (c_array_ && !keeps_users_) options_.items_only = 1;
    check_output(output_, {path_});
    const Model file(path_, session.isa());
    lorank_model model = file.view();
    SortedItems sorted(file);
    if (options_.items_only != 0 && sorted.moves_any()) {
      if (!keeps_ids_) {
        throw Failure(Exit::usage, "the order of the items in ", path_,
                      " may tell of its data, and --no-ids would hide a change of it; export with "
                      "--items-only first, and take the rows from that");
      }
      if (model.items.scales != nullptr) options_.int8 = 1;
      model = sorted.view();
      session.note("the items are put in the order of their ids, so the model has a new id");
    }
    if (!keeps_labels_) model.items.labels = model.users.labels = {};
    if (!keeps_ids_) model.items.ids = model.users.ids = {};
    options_.size = sizeof options_;
    const Buffer image = image_of(model, &options_);
    lorank_model written = blank_model();
    call(lorank_model_open, &written, image.as(), image.size(), session.isa());

    const std::string_view bytes(image.as<char>(), image.size());
    const bool is_header = std::filesystem::path(output_).extension() != ".c";
    save(output_, c_array_ ? c_source(bytes, written, name_, is_header) : bytes);
    Report report;
    report.add("output", "wrote", output_);
    report.add("bytes", "image bytes", image.size());
    report.add("users", file.is_topics() ? "documents in it" : "users in it, with their data",
               uint64_t{written.users.count});
    return report;
  }

 private:
  std::string path_;
  std::string output_;
  std::string name_;
  lorank_image_options options_{};
  bool keeps_labels_ = true;
  bool keeps_ids_ = true;
  bool keeps_users_ = false;
  bool c_array_ = false;
};

}  // namespace

std::unique_ptr<Verb> export_verb() { return std::make_unique<Export>(); }

}  // namespace command
