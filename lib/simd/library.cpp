#include "core/arguments.hpp"
#include "simd/isa.hpp"

#define LORANK_QUOTE(number) #number
#define LORANK_DOTTED(major, minor, patch) \
  LORANK_QUOTE(major) "." LORANK_QUOTE(minor) "." LORANK_QUOTE(patch)

using namespace lorank;

int32_t lorank_library_describe(lorank_library* library, lorank_error* error) {
  static constexpr const char* names[last_isa] = {"scalar", "sse2", "sse4", "avx2", "avx512",
                                                  "neon",   "sve",  "rvv",  "wasm", "helium"};
  LORANK_TRY(require_all(error, library));
  const char* version =
      LORANK_DOTTED(LORANK_VERSION_MAJOR, LORANK_VERSION_MINOR, LORANK_VERSION_PATCH);
  *library = {version, back_end_name(), LORANK_FORMAT_VERSION, 0, {}, {}};
  for (uint32_t isa = last_isa; isa != LORANK_ISA_BEST; --isa) {
    if (!isa_runs_here(isa)) continue;
    library->isas[library->isa_count] = isa;
    library->isa_names[library->isa_count++] = names[isa - 1];
  }
  return LORANK_OK;
}
