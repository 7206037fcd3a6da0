#include "core/arguments.hpp"

namespace lorank {

Status read_workspace(const lorank_workspace* given, lorank_workspace& workspace,
                      lorank_error* error) {
  workspace = given == nullptr ? lorank_workspace{} : *given;
  const lorank_executor* executor = workspace.executor;
  LORANK_TRY(require(workspace.shards == nullptr || workspace.shards->sum != nullptr,
                     "shards need a function", error));
  return require(executor == nullptr || (executor->run != nullptr && executor->worker_count > 0),
                 "an executor needs a function and a worker", error);
}

Status check_handle(const void* handle, uint32_t signature, lorank_error* error) {
  LORANK_TRY(
      require(handle != nullptr && reinterpret_cast<uintptr_t>(handle) % buffer_alignment == 0,
              "a handle is NULL or misaligned", error));
  return require(*static_cast<const uint32_t*>(handle) == signature, "a handle is not initialised",
                 error);
}

}  // namespace lorank
