// The one rule for what a cell of a catalogue says of its item, which docs/graphs.md describes.
#pragma once

#include <cstdint>

#include "core/schedule.hpp"
#include "lorank.h"

namespace lorank {

// `text` is a column's heading, a tab and a cell. Calls add(feature, weight) for each feature until
// that returns false, and returns whether it never did.
bool for_each_feature(lorank_text text, uint32_t tokens, FunctionRef<bool(lorank_text, float)> add);

}  // namespace lorank
