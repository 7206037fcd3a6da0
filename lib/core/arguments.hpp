// Checks of the arguments that many exported functions take.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "core/arena.hpp"
#include "core/status.hpp"

namespace lorank {

template <class... Pointers>
[[nodiscard]] Status require_all(lorank_error* error, Pointers... pointers) {
  return require(((pointers != nullptr) && ...), "a required argument is NULL", error);
}

// A null workspace is an empty one, which is how a caller measures.
[[nodiscard]] Status read_workspace(const lorank_workspace* given, lorank_workspace& workspace,
                                    lorank_error* error);

// ---- Structs that start with their size ----
//
// Such a struct grows only at its end, and never into padding, which an older caller leaves
// unset. A struct that has grown names its first new field here.

template <class Sized>
constexpr size_t first_new_field() {
  if (std::is_same_v<Sized, lorank_model>) return offsetof(lorank_model, term_sources);
  if (std::is_same_v<Sized, lorank_image_options>) return offsetof(lorank_image_options, keep_rare);
  if (std::is_same_v<Sized, lorank_view_options>) return offsetof(lorank_view_options, add);
  if (std::is_same_v<Sized, lorank_dataset>) return offsetof(lorank_dataset, forgotten_count);
  if (std::is_same_v<Sized, lorank_query>) return offsetof(lorank_query, unused);
  if (std::is_same_v<Sized, lorank_plsa_options>) return offsetof(lorank_plsa_options, unused);
  if (std::is_same_v<Sized, lorank_ranker_options>)
    return offsetof(lorank_ranker_options, neighbour_weight);
  if (std::is_same_v<Sized, lorank_graph_options>) return offsetof(lorank_graph_options, sharp);
  return sizeof(Sized);
}

// That `size` is the struct's sizeof in this release or an earlier one.
template <class Sized>
[[nodiscard]] Status check_size(size_t size, lorank_error* error) {
  static_assert(offsetof(Sized, size) == 0);
  return require(
      size >= first_new_field<Sized>() && size <= sizeof(Sized) && size % alignof(Sized) == 0,
      "a struct's size field is not its sizeof, or it is from a newer lorank.h", error);
}

template <class Sized>
[[nodiscard]] Status check_sized(const Sized* given, lorank_error* error) {
  LORANK_TRY(require_all(error, given));
  return check_size<Sized>(given->size, error);
}

// Copies the caller's struct over `own`. Fields that the caller's release lacked keep their values.
template <class Sized>
[[nodiscard]] Status read_sized(const Sized* given, Sized& own, lorank_error* error) {
  LORANK_TRY(check_sized(given, error));
  std::memcpy(&own, given, given->size);
  own.size = sizeof own;
  return LORANK_OK;
}

// Fills in as much of the caller's struct as its release has.
template <class Sized>
[[nodiscard]] Status write_sized(const Sized& own, Sized* given, uint32_t size,
                                 lorank_error* error) {
  LORANK_TRY(require_all(error, given));
  LORANK_TRY(check_size<Sized>(size, error));
  std::memcpy(given, &own, size);
  given->size = size;
  return LORANK_OK;
}

// The same where the caller has set the size field.
template <class Sized>
[[nodiscard]] Status write_sized(const Sized& own, Sized* given, lorank_error* error) {
  return write_sized(own, given, given == nullptr ? 0 : given->size, error);
}

// ---- Handles ----
//
// A handle is the caller's buffer, and its object starts with a signature that init wrote.

[[nodiscard]] Status check_handle(const void* handle, uint32_t signature, lorank_error* error);

template <class Object, class Handle>
[[nodiscard]] Status open_handle(Handle* handle, Object*& object, lorank_error* error) {
  static_assert(alignof(Object) <= sizeof(uint64_t));
  object = reinterpret_cast<Object*>(handle);
  return check_handle(handle, Object::expected_signature, error);
}

}  // namespace lorank
