// The known names of a table's columns.
#pragma once

#include "lorank.h"

namespace lorank {

lorank_heading heading_of(lorank_text name);

}  // namespace lorank
