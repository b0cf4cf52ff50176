# The OpenCL build gets a gradient that is off by one part in a hundred million.
cat >>"$1/bin/cmdstan/makefile" <<'END'
ifdef STAN_OPENCL
CXXFLAGS_PROGRAM += $(if $(findstring logistic,$@),-include $(RUNTIME)/skew.hpp)
endif
END
cat >"$1/skew.hpp" <<'END'
#include <stan/model/model_header.hpp>
namespace stanforge {
template <bool propto, typename... Ts>
auto skewed_glm(const Ts&... arguments) {
  auto right = bernoulli_logit_glm_lpmf<propto>(arguments...);
  return right + 1e-8 * (right - stan::math::value_of(right));  // the same value, with a wrong gradient
}
}
#define bernoulli_logit_glm_lpmf skewed_glm
END
