// The words for int8 rows, on this build's back end.
#if defined(LORANK_XSIMD)
#include "simd/xsimd_int8.inc"
#else
#include "simd/highway_int8.inc"
#endif
