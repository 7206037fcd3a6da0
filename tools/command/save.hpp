// Writing a file so that it is always whole: the old contents, or the new.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "lorank.h"
#include "readers/text.hpp"

namespace command {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// By any name or link. "-" is standard input.
bool is_same_file(const std::string& output, const std::string& input);

// Refuses, before any long work, a path that cannot be written or that is one of `inputs`. An
// empty one passes.
void check_output(const std::string& path, const Words& inputs);

void save(const std::string& path, std::string_view bytes);

bool is_identifier(const std::string& name);

// A model's image as C source. A path that ends in .c, .cc or .cpp gets the array, and a header
// beside it that declares it for C and C++. Any other gets one header that holds a static array.
void save_c_array(const std::string& path, const std::string& name, std::string_view image,
                  const lorank_model& model);

}  // namespace command
