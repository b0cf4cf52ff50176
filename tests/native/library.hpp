// Checks of inside/native/stanforge. Its sources are compiled here, so that sanitisers see them.
#include <stanforge/argument.cpp>
#include <stanforge/card_memory.cpp>
#include <stanforge/categorical_glm.cpp>
#include <stanforge/device.cpp>
#include <stanforge/distribution.cpp>
#include <stanforge/launch.cpp>
#include <stanforge/meeting.cpp>
#include <stanforge/run.cpp>
#include <stanforge/turns.cpp>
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

// Each schedule stands for a process on one GPU. The arguments are its name, and the shared file.
CHECK(turns) {
  using namespace std::chrono;
  stanforge::TurnSchedule stuck(arguments[0]), waiting(arguments[0]), leisurely(arguments[0]);
  const auto start = steady_clock::now();
  stuck.enter();
  waiting.enter();
  report("waited_ms", duration_cast<milliseconds>(steady_clock::now() - start).count());
  waiting.leave();

  for (int call = 0; call < 10; call++) {
    leisurely.enter();
    leisurely.leave();
    std::this_thread::sleep_for(2ms);
  }
  leisurely.enter();
  std::int64_t deadline = -1;
  std::ifstream(arguments[1]).read(reinterpret_cast<char*>(&deadline), sizeof deadline);
  report("deadline", deadline);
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

#define DIFFERENCE(count, name, ...)                                                    \
  difference(                                                                           \
      count, [&](const Vars& p) -> var { return stanforge::name<false>(__VA_ARGS__); }, \
      [&](const Vars& p) -> var { return stan::math::name<false>(__VA_ARGS__); })

// Sizes on both sides of each limit: a group's rows, and the coefficients and classes it holds.
CHECK(densities) {
  using Vars = Eigen::Matrix<var, -1, 1>;
  double worst = 0;
  for (const auto& sizes : {std::array{1, 1, 2}, {513, 3, 4}, {1025, 33, 33}}) {
    const int n = sizes[0], k = sizes[1], c = sizes[2];
    const Eigen::MatrixXd x = Eigen::MatrixXd::Random(n, k);
    std::vector<int> y(n);
    for (int row = 0; row < n; row++) y[row] = 1 + row % c;
    for (const double each : {
             DIFFERENCE(2 * n, neg_binomial_2_log_lpmf, y, p.head(n), exp(p.tail(n))),
             DIFFERENCE(c + k * c, categorical_logit_glm_lpmf, y, x, p.head(c),
                        to_matrix(p.tail(k * c), c, k).eval().transpose()),
             DIFFERENCE(c + k * c + n * k, categorical_logit_glm_lpmf, y,
                        to_matrix(p.tail(n * k), n, k), p.head(c),
                        to_matrix(p.segment(c, k * c), k, c)),
         }) {
      if (!(each <= worst)) worst = each;
    }
  }
  report("worst", worst);
  report("left_to_the_cpu", stanforge::declined_calls);
}
