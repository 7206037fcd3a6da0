// The size of a gradient step. adagrad.inc says how it is taken.
#pragma once

namespace lorank {

struct Step {
  float size;
  float weight_decay;
};

}  // namespace lorank
