// No id, label or path is written as text, so none can end a comment or a string.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>

#include "failure.hpp"
#include "save.hpp"

namespace command {
namespace {

constexpr std::string_view banner =
    "/* A lorank model image, written by lorank export. Pass it to lorank_model_open. */";

std::string definition(const std::string& declarator, std::string_view image) {
  constexpr size_t bytes_a_line = 16;
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text =
      "#ifdef _MSC_VER\n__declspec(align(16))\n#else\n__attribute__((aligned(16)))\n#endif\n" +
      declarator + " = {";
  for (size_t place = 0; place < image.size(); ++place) {
    const auto byte = static_cast<unsigned char>(image[place]);
    if (place % bytes_a_line == 0) text += "\n ";
    text += {' ', '0', 'x', digits[byte >> 4], digits[byte & 15], ','};
  }
  return text += "\n};\n";
}

// The user did not name the header, so it may replace only one that an export wrote.
void check_header(const std::string& path) {
  std::ifstream old(path);
  std::string line;
  require(!std::getline(old, line) || starts_with(line, banner), Exit::usage,
          "the header would replace ", path, ", which no export wrote; choose another name");
  check_output(path, {});
}

}  // namespace

bool is_identifier(const std::string& name) {
  const auto is_allowed = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  return !name.empty() && !is_digit(name[0]) && std::all_of(name.begin(), name.end(), is_allowed);
}

void save_c_array(const std::string& path, const std::string& name, std::string_view image,
                  const lorank_model& model) {
  std::string macro = name;
  for (char& byte : macro) byte = static_cast<char>(std::toupper(byte));
  std::string start = concat(banner, "\n#ifndef ", macro, "_SIZE\n\n");
  const auto define = [&](const char* ending, uint64_t value) {
    start += concat("#define ", macro, ending, ' ', value, "u\n");
  };
  define("_SIZE", image.size());
  define("_RANK", model.rank);
  define("_ITEMS", model.items.count);
  define("_USERS", model.users.count);
  // The size depends on the target, so the target's compiler works it out.
  start += concat("#define ", macro, "_SCRATCH LORANK_SERVING_SCRATCH(", macro, "_RANK)\n");
  const std::string declarator = concat("const unsigned char ", name, '[', macro, "_SIZE]");

  std::filesystem::path header_path = path;
  if (!is_among(header_path.extension().string(), " .c .cc .cpp ")) {
    return save(path, start + '\n' + definition("static " + declarator, image) + "\n#endif\n");
  }
  const std::string header = concat(start, "\n#ifdef __cplusplus\nextern \"C\" ", declarator,
                                    ";\n#else\nextern ", declarator, ";\n#endif\n\n#endif\n");
  check_header(header_path.replace_extension(".h").string());
  save(path, header + '\n' + definition(declarator, image));
  save(header_path.string(), header);
}

}  // namespace command
