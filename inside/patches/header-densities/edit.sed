# model_header.hpp
/^#include <stan\/io\/serializer.hpp>/a #include <stanforge/patches/on_host.hpp>

# opencl/prim.hpp. Ours take the place of all that stanc offloads, which leaves these five.
/\/\(beta_binomial\|dirichlet\|multi_normal_cholesky\|ordered_logistic\|skew_double_exponential\)_lp/b
/^#include <stan\/math\/opencl\/prim\/.*_lp[dm]f.hpp>/d
/\/\(cauchy\|exponential\|frechet\|gumbel\|logistic\|\(log\|std_\|\)normal\|weibull\)_[lc]*df.hpp>/d
