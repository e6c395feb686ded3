#pragma once

#include "loss/loss.h"
#include "riata/path.h"

namespace riata {

/// `fit_path` for a loss other than the Gaussian. The arguments have been checked.
std::vector<Path> fit_glm_path(const Data& data, const Loss& loss, const PathOptions& options,
                               const Context& context);

}  // namespace riata
