// Stan's base class compiles a log density in 16 ways. This one takes its place, and compiles only
// the sampler's: with a gradient, and without constants. With no gradient, the density is 0.
#include <stan/model/model_header.hpp>

namespace stan::model {

template <typename Model>
struct one_way : model_base_crtp<one_way<Model>> {
  using model_base_crtp<one_way>::model_base_crtp;

  template <bool, bool>
  math::var log_prob(std::vector<math::var>& point, std::vector<int>& none,
                     std::ostream* out) const {
    return static_cast<const Model*>(this)->template log_prob<true, true>(point, none, out);
  }

  template <typename... Arguments>
  void write_array(Arguments&&... given) const {
    static_cast<const Model*>(this)->write_array(given...);
  }

  template <bool, bool, typename = void, typename... Others>
  double log_prob(const Others&...) const {
    return 0;
  }
};

}  // namespace stan::model

#define model_base_crtp one_way
