#pragma once

namespace stanforge {

// How many evaluations the kernels have left to Stan's code. `verify` watches this.
inline long declined_calls = 0;

}  // namespace stanforge
