// The first factors of a run, from the data's leading singular vectors. Hard negatives take dozens
// of epochs to find that broad structure, and a few rounds of subspace iteration cost about two.
//
// With X the interactions and n a row's entries plus 2, a round takes the items' rows Q to
//
//     P = n_u^-0.5 X n_i^-0.75 Q, with its columns made orthonormal        Q = X^T n_u^-0.5 P
//
// All columns then get one length. The items keep a share of the rows that they had, as singular
// vectors say little of a rare item, and nothing past the matrix's rank.
#pragma once

#include "core/schedule.hpp"

namespace lorank {

struct Ranker;

class SpectralStart {
 public:
  // With fewer rows than this on either side, there is too little structure to be worth finding.
  static bool suits(uint32_t rank, uint32_t user_count, uint32_t item_count) {
    return std::min(user_count, item_count) > 2 * padded(rank);
  }

  void lay_out(uint32_t rank, uint32_t user_count, uint32_t item_count, Arena& scratch);

  void run(Ranker& ranker, const lorank_matrix& data, const lorank_workspace& workspace) const;

 private:
  class Call;

  Slot<float> item_weights_;
  Slot<float> gram_;     // P^T P, and under it the matrix that whitens P.
  Slot<float> product_;  // Room for one more such matrix.
  Slot<float> squares_;  // Of each column of P, and at the end of Q.
  Slot<float> strips_;   // For each block, room for a strip of rows and its product.
};

}  // namespace lorank
