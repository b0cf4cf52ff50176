#pragma once
#include <stanforge/dense/formula.hpp>

namespace stanforge::dense {

// A Cholesky factor, L, on the device. It is one node of Stan's tape.
class Factor;
using FactorPointer = std::shared_ptr<Factor>;

enum Side { TIMES, TRANSPOSE_TIMES, SOLVE, TRANSPOSE_SOLVE };

// It throws unless the matrix is positive definite, and symmetric by Stan's measure.
FactorPointer factorised(const Formula& formula);
// For functions in which Stan takes any matrix. If the first is not one for us, the turn gives up.
FactorPointer factorised_if_possible(const Formula& formula);

// The results have cells if `are_vars`.
Values applied(const FactorPointer& factor, Side side, Values x, bool are_vars);
Values diagonal_of(const FactorPointer& factor, bool are_vars);
Values triangle_of(const FactorPointer& factor, bool are_vars);  // by columns

}  // namespace stanforge::dense
