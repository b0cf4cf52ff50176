// Checks of the patches that have code of their own.
#include <set>

// How often a thread found that its buffer was also lent to another.
int clashes_between_threads() {
  std::mutex mutex;
  std::set<cl_mem> lent;
  std::atomic<int> clashes = 0;
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 8; thread++) {
    threads.emplace_back([&] {
      for (int turn = 0; turn < 20000; turn++) {
        const matrix_cl<double> matrix(1 + turn % 5, 1);
        std::unique_lock lock(mutex);
        clashes += !lent.insert(address(matrix)).second;
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
        lent.erase(address(matrix));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return clashes;
}

CHECK(pool) {
  const matrix_cl<double> alias(matrix_cl<double>(100, 1).buffer(), 10, 10);
  report("lent_while_shared", address(matrix_cl<double>(100, 1)) == address(alias));
  for (int rows = 1; rows <= 100; rows++) matrix_cl<double>(1'000'000 + rows, 1);
  report("idle_megabytes", stanforge::BufferPool::shared().idle_bytes() >> 20);
  report("clashes", clashes_between_threads());
}

CHECK(full_device) {
  report_message([] { matrix_cl<double>(1 << 15, 1 << 15); }, "parallel_chains = 1");
}

CHECK(tiles) {
  int wrong = 0;
  for (const auto& [rows, columns] : {std::pair{1, 1}, {257, 3}, {3, 257}, {512, 2}, {1, 70001}}) {
    const Eigen::MatrixXd values = Eigen::MatrixXd::Random(rows, columns);
    const matrix_cl<double> doubled = to_matrix_cl(values) * 2.0;
    wrong += from_matrix_cl(doubled) != 2 * values;
  }
  report("wrong", wrong);
}

// The worst difference between two functions of `count` parameters, in value or gradient.
template <typename Ours, typename Stans>
double difference(int count, Ours ours, Stans stans) {
  const Eigen::VectorXd point = Eigen::VectorXd::Random(count);
  Eigen::VectorXd found, expected;
  double value, right;
  stan::math::gradient(ours, point, value, found);
  stan::math::gradient(stans, point, right, expected);
  return std::max(std::abs(value / right - 1), (found - expected).norm() / expected.norm());
}

// The call, with SENT around the arguments that a user header would have on the device.
#define DIFFERENCE(count, ...)    \
  difference(                     \
      count,                      \
      [&](const Vars& p) -> var { \
        const auto SENT = send;   \
        return __VA_ARGS__;       \
      },                          \
      [&](const Vars& p) -> var { \
        const auto SENT = keep;   \
        return __VA_ARGS__;       \
      })

CHECK(arguments_on_the_device) {
  using namespace stan::math;
  using Vars = Eigen::Matrix<var, -1, 1>;
  const auto keep = [](const auto& x) { return stan::plain_type_t<decltype(x)>(x); };
  const auto send = [&](const auto& x) { return to_matrix_cl(keep(x)); };
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(5, 2);
  const Eigen::VectorXd z = x.col(0), none;
  const std::vector<int> y = {1, 3, 2, 2, 1};
  double worst = 0;
  for (const double each : {
           DIFFERENCE(10, neg_binomial_2_log_lpmf(SENT(y), SENT(p.head(5)), exp(p.tail(5)))),
           DIFFERENCE(5, cauchy_lpdf<true>(add(SENT(z), 1.0), add(SENT(p), 2.0), 3)),
           DIFFERENCE(1, p[0] + normal_lpdf(SENT(none), p[0], 1)),
           DIFFERENCE(1, normal_lccdf(SENT(z), p[0] - 40, 1) + weibull_cdf(exp(SENT(z)), 2, 3)),
           DIFFERENCE(3, poisson_log_glm_lpmf(SENT(y), SENT(x), p[0], SENT(p.tail(2)))),
           DIFFERENCE(9, categorical_logit_glm_lpmf(SENT(y), SENT(x), SENT(p.head(3)),
                                                    SENT(to_matrix(p.tail(6), 2, 3)))),
       }) {
    if (!(each <= worst)) worst = each;
  }
  report("worst", worst);
}
