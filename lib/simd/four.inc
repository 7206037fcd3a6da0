// The words on four floats, for the vocabularies that have no vector of just that length.

LORANK_INLINE void divide_four(const float* a, const float* b, float least, float* to) {
  for (size_t i = 0; i < 4; ++i) to[i] = a[i] / std::max(least, b[i]);
}
