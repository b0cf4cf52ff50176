#include <stanforge/device/argument.hpp>

namespace stanforge {

double* Argument::zeros(Eigen::Index count) {
  double* first = stan::math::ChainableStack::instance_->memalloc_.alloc_array<double>(count);
  std::fill_n(first, count, 0);
  return first;
}

void Argument::gain(double weight, const double* derivatives) const {
  for (Eigen::Index i = 0; is_parameter() && i < size(); i++) {
    (cells_ ? cells_[i]->adj_ : adjoints_[i]) += weight * derivatives[i];
  }
}

}  // namespace stanforge
