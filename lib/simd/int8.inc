// The words for int8 rows, on this target's back end.
#if defined(LORANK_IN_SCALAR)
#include "simd/scalar_int8.inc"
#elif defined(LORANK_IN_PLAIN)
#include "simd/vectors_int8.inc"
#elif defined(LORANK_XSIMD)
#include "simd/xsimd_int8.inc"
#else
#include "simd/highway_int8.inc"
#endif
