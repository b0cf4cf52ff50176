#pragma once
#include <stanforge/dense/values.hpp>
#include <memory>

namespace stanforge::dense {

struct Term;

// A square matrix, as the rule for an element. Nothing is computed until it is factorised, and then
// by one kernel. Only the host's matrices can make it other than symmetric.
using Formula = std::shared_ptr<const Term>;

// Every element is this. With no size, it takes that of the other operand.
Formula constant(Values scalar, long rows = -1);
// Elements i and j of a list give element i, j. The rules are in formula.cpp.
Formula of_pairs(std::string_view rule, Values list);
Formula of_host(Values elements, long rows);
// It is empty unless the turn keeps this matrix.
Formula of_data(const double* first, long rows);
// The rule is one of Stan's elementwise functions.
Formula applied(std::string_view rule, Formula a, Formula b = nullptr);
long rows_of(const Formula& formula);

// Stan's gp_KIND_cov. Each dimension of the points is a list.
Formula covariance(std::string_view kind, std::vector<Values> dimensions, Values magnitude,
                   std::vector<Values> scales, Values period);

}  // namespace stanforge::dense
