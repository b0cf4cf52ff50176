#pragma once
#include <stanforge/dense/formula.hpp>

namespace stanforge::dense {

// A Cholesky factor, L, on the device. It is one node of Stan's tape.
class Factor;
using FactorPointer = std::shared_ptr<Factor>;

enum Side { TIMES, TRANSPOSE_TIMES, SOLVE, TRANSPOSE_SOLVE };

// It throws unless the matrix is symmetric and positive definite. Where it `is_general`, Stan's
// function reads both triangles, which must then be exactly alike.
FactorPointer factorised(const Formula& formula, bool is_general);

// The results have cells if `are_vars`.
Values applied(const FactorPointer& factor, Side side, Values x, bool are_vars);
Values diagonal_of(const FactorPointer& factor, bool are_vars);
Values triangle_of(const FactorPointer& factor, bool are_vars);  // by columns

}  // namespace stanforge::dense
