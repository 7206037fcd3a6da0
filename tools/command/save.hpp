// Writing a file so that it is always whole: the old contents, or the new.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace command {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// By any name or link. "-" is standard input.
bool is_same_file(const std::string& output, const std::string& input);

// Refuses, before any long work, a path that cannot be written or that is one of `inputs`.
void check_output(const std::string& path, const std::vector<std::string>& inputs);

void save(const std::string& path, std::string_view bytes);

}  // namespace command
