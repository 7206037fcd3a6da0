#include "cocluster/eigen.hpp"

#include <algorithm>
#include <cmath>

namespace lorank {
namespace {

// Both matrices are sums of float32 products, so this much of them is rounding.
constexpr double noise = 1e-7;
constexpr uint32_t sweep_limit = 30;

double hypotenuse(double a, double b) { return std::sqrt(a * a + b * b); }

// Replaces basis vectors p and q by pp p + pq q and qp p + qq q. Where p is q, the second counts.
struct Change {
  uint32_t p;
  uint32_t q;
  double pp;
  double pq;
  double qp;
  double qq;

  void apply(double* first, size_t vector_step, size_t element_step, uint32_t size) const {
    for (uint32_t element = 0; element < size; ++element, first += element_step) {
      const double old_p = first[p * vector_step];
      const double old_q = first[q * vector_step];
      first[p * vector_step] = pp * old_p + pq * old_q;
      first[q * vector_step] = qp * old_p + qq * old_q;
    }
  }
};

class Pencil {
 public:
  Pencil(Rows<double> h, Rows<double> vectors, uint32_t size)
      : h_(h), vectors_(vectors), size_(size) {}

  // Gram-Schmidt. A vector that depends on the others shrinks instead of turning into noise.
  void orthonormalise(Rows<double> g) const {
    for (uint32_t p = 0; p < size_; ++p) g[p][p] += noise * g[p][p] + 1e-30;
    for (uint32_t p = 0; p < size_; ++p) {
      const double pivot = std::max(g[p][p], noise * noise);
      for (uint32_t q = p + 1; q < size_; ++q) {
        const Change remove = {p, q, 1, 0, -g[q][p] / pivot, 1};
        remove.apply(g.data, g.stride, 1, size_);
        change(remove);
      }
      change({p, p, 0, 0, 0, 1 / std::sqrt(pivot)});
    }
  }

  // One cyclic sweep of Jacobi rotations. Returns whether any was needed.
  bool sweep() const {
    bool rotated = false;
    for (uint32_t p = 0; p < size_; ++p) {
      for (uint32_t q = p + 1; q < size_; ++q) {
        const double coupling = 2 * h_[p][q];
        const double gap = h_[p][p] - h_[q][q];
        if (std::abs(coupling) <= noise * std::abs(h_[p][p] + h_[q][q]) + 1e-30) continue;
        const double root = hypotenuse(gap, coupling);
        const double tangent = coupling / (gap + std::copysign(root, gap));
        const double cosine = 1 / hypotenuse(1, tangent);
        const double sine = cosine * tangent;
        change({p, q, cosine, sine, -sine, cosine});
        rotated = true;
      }
    }
    return rotated;
  }

  void sort() const {
    for (uint32_t p = 0; p < size_; ++p) {
      for (uint32_t q = p + 1; q < size_; ++q) {
        if (h_[q][q] > h_[p][p]) change({p, q, 0, 1, 1, 0});
      }
    }
  }

 private:
  void change(const Change& change) const {
    change.apply(h_.data, h_.stride, 1, size_);
    change.apply(h_.data, 1, h_.stride, size_);
    change.apply(vectors_.data, vectors_.stride, 1, size_);
  }

  Rows<double> h_;
  Rows<double> vectors_;
  uint32_t size_;
};

}  // namespace

void solve_eigenproblem(Rows<double> h, Rows<double> g, Rows<double> vectors, uint32_t size) {
  std::fill(vectors[0], vectors[size], 0.0);
  for (uint32_t p = 0; p < size; ++p) vectors[p][p] = 1;
  const Pencil pencil(h, vectors, size);
  pencil.orthonormalise(g);
  for (uint32_t sweep = 0; sweep < sweep_limit; ++sweep) {
    if (!pencil.sweep()) break;
  }
  pencil.sort();
}

}  // namespace lorank
