/^#include <stan\/math\/prim\/functor\/partials_propagator.hpp>/a #include <stanforge/patches/sum_std_normal.hpp>
/^  T_y_ref y_ref = y;/a\  if (const auto found = stanforge_sum_std_normal<propto>(y_ref)) return *found;
