// Puts a catalogue's items into a trained model, with no training.
#pragma once

#include <string>
#include <vector>

#include "model.hpp"

namespace command {

// The image of a model that also has the catalogue's labels, and a vector for each of its items,
// from those that are most like it. Items that were retired, or hidden by an export, stay so.
Buffer with_new_items(Session& session, const Model& file, Data& catalogue);

}  // namespace command
