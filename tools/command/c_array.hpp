// A model's image as C source, to link into a program.
#pragma once

#include <string>
#include <string_view>

#include "lorank.h"

namespace command {

bool is_identifier(const std::string& name);

// A path that ends in .c, .cc or .cpp gets the array, and a header beside it that declares it for C
// and C++. Any other gets one header that holds a static array.
void save_c_array(const std::string& path, const std::string& name, std::string_view image,
                  const lorank_model& model);

}  // namespace command
