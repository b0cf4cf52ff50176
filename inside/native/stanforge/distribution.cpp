// A distribution of up to four arguments is one launch.
#include <stanforge/device.hpp>
#include <stanforge/routing.hpp>

namespace stanforge {

constexpr char DISTRIBUTION_SOURCE[] = {
#embed "kernels/distribution.cl" suffix(, )
    0};

template <typename Result>
std::optional<Result> sum_distribution(const Call& call) {
  const Argument absent(0.0);
  std::array<const Argument*, 4> given = {&absent, &absent, &absent, &absent};
  Eigen::Index rows = -1;
  int terms = call.terms;
  for (int a = 0; a < call.count; a++) {
    given[a] = &call.arguments[a];
    terms |= given[a]->is_parameter() << a;
    if (given[a]->is_scalar) continue;
    if (rows != -1 && rows != given[a]->size()) return {};
    rows = given[a]->size();
  }
  if (rows <= 0 || rows > INT_MAX) return {};

  std::array<Eigen::MatrixXd, 4> by_row;
  Work work;
  std::array<const cl::Buffer*, 4> by;
  for (int a = 0; a < 4; a++) {
    by_row[a].resize(given[a]->is_parameter() && !given[a]->is_scalar ? rows : 0, 1);
    by[a] = &work.allocate(by_row[a].size());
  }
  const int chunk = Device::current().chunk(rows, 16), groups = divide_up(rows, chunk),
            sums = 1 + call.count;
  const cl::Buffer& totals = work.allocate(groups * sums);
  work.launch(
      {"density_rows", DISTRIBUTION_SOURCE, {{"ARITY", call.count}, {"SUMS", sums}}, call.name},
      groups, int(rows), chunk, terms, *given[0], *given[1], *given[2], *given[3], *by[0], *by[1],
      *by[2], *by[3], totals);
  for (int a = 0; a < 4; a++) work.read(*by[a], by_row[a]);
  const Eigen::VectorXd total = add_up(work.finish(totals, groups * sums).data(), sums, groups);
  if (!total.allFinite()) return {};

  const Result result = total[0];
  if constexpr (std::is_same_v<Result, var>) {
    for (int a = 0; a < call.count; a++) {
      given[a]->connect(result, given[a]->is_scalar ? &total[1 + a] : by_row[a].data());
    }
  }
  return result;
}

template std::optional<double> sum_distribution(const Call&);
template std::optional<var> sum_distribution(const Call&);

std::optional<var> sum_std_normal(const Eigen::Ref<const Eigen::Matrix<var, -1, 1>>& y,
                                  bool propto) {
  const double squares = stan::math::dot_self(y.val());
  if (!y.size() || std::isnan(squares)) return {};
  const double constant = propto ? 0 : stan::math::NEG_LOG_SQRT_TWO_PI * y.size();
  return stan::math::make_callback_var(-squares / 2 + constant,
                                       [kept = stan::math::to_arena(y)](const auto& result) {
                                         const double weight = result.adj();
                                         for (const var& each : kept)
                                           each.adj() -= weight * each.val();
                                       });
}

}  // namespace stanforge
