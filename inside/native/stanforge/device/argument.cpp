#include <stanforge/device/argument.hpp>

namespace stanforge {

double* Argument::zeros(Eigen::Index count) {
  double* first = stan::math::ChainableStack::instance_->memalloc_.alloc_array<double>(count);
  std::fill_n(first, count, 0);
  return first;
}

void Argument::connect(const var& result, const double* derivatives) const {
  if (!is_parameter()) return;
  const Eigen::Index count = size();
  double* kept = stan::math::ChainableStack::instance_->memalloc_.alloc_array<double>(count);
  std::copy_n(derivatives, count, kept);
  stan::math::reverse_pass_callback([=, cells = cells_, adjoints = adjoints_] {
    const double weight = result.adj();
    for (Eigen::Index i = 0; i < count; i++) {
      (cells ? cells[i]->adj_ : adjoints[i]) += weight * kept[i];
    }
  });
}

}  // namespace stanforge
