#include "abi/arguments.hpp"

#include <cstring>

namespace lorank {
namespace {

uint32_t first_word(const void* object) { return *static_cast<const uint32_t*>(object); }

}  // namespace

void describe_null(lorank_error* error) {
  describe_bad_argument(error, "a required argument is NULL");
}

Status check_size_field(const void* object, size_t size, lorank_error* error) {
  LORANK_TRY(require_all(error, object));
  return require(first_word(object) == size, "a struct's size field is not its sizeof", error);
}

Status copy_defaults(void* options, uint32_t size, lorank_error* error, const void* defaults,
                     size_t own_size) {
  LORANK_TRY(require_all(error, options));
  LORANK_TRY(require(size == own_size, "size must be the options' sizeof", error));
  std::memcpy(options, defaults, size);
  *static_cast<uint32_t*>(options) = size;
  return LORANK_OK;
}

Status read_workspace(const lorank_workspace* given, lorank_workspace& workspace,
                      lorank_error* error) {
  workspace = given == nullptr ? lorank_workspace{} : *given;
  const lorank_executor* executor = workspace.executor;
  return require(executor == nullptr || (executor->run != nullptr && executor->worker_count > 0),
                 "an executor needs a function and a worker", error);
}

Status check_handle(const void* handle, uint32_t signature, lorank_error* error) {
  LORANK_TRY(
      require(handle != nullptr && reinterpret_cast<uintptr_t>(handle) % buffer_alignment == 0,
              "a handle is NULL or misaligned", error));
  return require(first_word(handle) == signature, "a handle is not initialised", error);
}

}  // namespace lorank
