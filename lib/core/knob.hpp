#pragma once
#if defined(LORANK_KNOBS)
#include <cstdlib>
#define KNOB(name, value)                                                               \
  ([] {                                                                                 \
    static const float v = getenv(#name) ? (float)atof(getenv(#name)) : (float)(value); \
    return v;                                                                           \
  }())
#else
#define KNOB(name, value) static_cast<float>(value)
#endif
