// A check for each patch, by its name. Each reports whether Stan gets right what the patch mends.
using stan::math::add;
using stan::math::from_matrix_cl;
using stan::math::matrix_cl;
using stan::math::to_matrix;
using stan::math::to_matrix_cl;
using stan::math::var;

const Eigen::MatrixXd ONES = Eigen::MatrixXd::Ones(2, 1);
const Eigen::VectorXd ZERO = Eigen::VectorXd::Zero(1);
const std::vector<int> COUNTS = {1, 2};

cl_mem address(const matrix_cl<double>& matrix) { return matrix.buffer()(); }

void report_near(double found, double right) {
  report("right", std::abs(found / right - 1) < 1e-9);
}

template <typename Function>
double slope(Function function, var at) {
  function(at).grad();
  return at.adj();
}

template <typename Function>
void report_message(Function function, const char* part) {
  try {
    function();
    report("right", false);
  } catch (const std::exception& error) {
    report("right", std::string(error.what()).find(part) != std::string::npos);
  }
}

CHECK(bernoulli_tail) {
  report_near(slope([](var t) { return stan::math::bernoulli_logit_lpmf(1, t); }, 21), exp(-21));
}

CHECK(binomial_glm) {
  const Eigen::MatrixXd none(2, 0);
  report_near(stan::math::binomial_logit_glm_lpmf(COUNTS, COUNTS, none, 0.0, Eigen::VectorXd()),
              3 * log(0.5));
}

// Our own reference keeps the driver from handing out the same address anew.
CHECK(buffer_pool) {
  const cl::Buffer first = matrix_cl<double>(100, 1).buffer();
  report("right", address(matrix_cl<double>(100, 1)) == first());
}

CHECK(constant_terms) {
  report_near(stan::math::poisson_log_glm_lpmf(3, ONES, 0.0, ZERO), 2 * (-1 - log(6)));
}

CHECK(header_densities) {
  const matrix_cl<int> n = to_matrix_cl(COUNTS), trials = to_matrix_cl(std::vector<int>(2, 2e9));
  report_near(slope([&](var p) { return stan::math::binomial_lpmf<true>(n, trials, p); }, 0.5),
              12 - 8e9);
}

// The text must be a stream's, for any bits, and must not have been made by one.
CHECK(draw_output) {
  struct Output : std::ostringstream {
    bool is_whole = false;
    void write(const char* text, std::streamsize count) {
      is_whole = std::ostringstream::write(text, count).good();
    }
  };
  std::vector<double> draw = {0, -0.0, NAN, -NAN, INFINITY, 2.5, 1e5, 123456789, 1e-5, 5e-324};
  std::mt19937_64 random;
  while (draw.size() < 10000) draw.push_back(__builtin_bit_cast(double, random()));
  while (draw.size() < 100000) {  // ties, powers of ten and their neighbours too
    const double power = std::pow(10, int(random() % 16) - 6), any = power * random() / 1e19;
    const double tie = power * (random() % 2000) / 2000, under = std::nextafter(power, 0);
    draw.insert(draw.end(), {any, -any, tie, power, under, power * (1 - 5e-9)});
  }
  bool right = true;
  for (const int digits : {0, 1, 6, 8, 18}) {
    stan::callbacks::unique_stream_writer<Output> writer(std::make_unique<Output>());
    std::ostringstream streams;
    streams.precision(digits);
    writer.get_stream().precision(digits);
    for (const double& each : draw) streams << each << (&each == &draw.back() ? '\n' : ',');
    writer(draw);
    right &= writer.get_stream().is_whole && writer.get_stream().str() == streams.str();
  }
  report("right", right);
}

CHECK(domain_edges) {
  report_near(slope([](var rate) { return stan::math::poisson_lpmf(0, rate); }, 0), -1);
}

CHECK(empty_data) { report("right", stan::math::max_size(matrix_cl<double>(0, 1), 1.0) == 0); }

CHECK(exact_cdfs) { report_near(stan::math::normal_lccdf(10.0, 0.0, 1.0), -53.23128515051247); }

CHECK(exact_densities) {
  report_near(stan::math::neg_binomial_2_log_glm_lpmf(COUNTS, ONES, 0.0, ZERO, 1e16), -2 - log(2));
}

CHECK(exact_functions) { report_near(stan::math::inv_cloglog(-50.0), exp(-50)); }

CHECK(glm_messages) {
  const Eigen::MatrixXd bad = Eigen::MatrixXd::Constant(1, 1, NAN);
  report_message(
      [&] { stan::math::binomial_logit_glm_lpmf(COUNTS, COUNTS, ONES * bad, 0.0, ZERO); },
      "must be finite");
}

// It runs under a library that refuses a launch with no size.
CHECK(launch_sizes) {
  matrix_cl<double> square = stan::math::constant(1.0, 3, 3);
  square.zeros_strict_tri<stan::math::matrix_cl_view::Lower>();
  report_near(from_matrix_cl(square).sum(), 6);
}

CHECK(matrix_size) {
  report_message([] { matrix_cl<double>(1 << 16, (1 << 16) + 1); }, "2^31 elements");
}

CHECK(opencl_errors) {
  report_message([] { stan::math::opencl_context.select_device(0, 7); }, "but the devices are");
}

CHECK(ordered_classes) {
  const Eigen::VectorXd cuts = Eigen::Vector2d(50, 51);
  report_near(stan::math::ordered_probit_lpmf(2, 0.0, cuts), -1254.8313611394199);
}

// An upper triangle of 1 by 2, and its factor, each at the start of a buffer of ones.
CHECK(product_bounds) {
  const matrix_cl<double> ones = to_matrix_cl(Eigen::VectorXd::Ones(8).eval());
  const matrix_cl<double> row(ones.buffer(), 1, 1);
  const matrix_cl<double> upper(ones.buffer(), 1, 2, stan::math::matrix_cl_view::Upper);
  report_near(from_matrix_cl(stan::math::multiply(row, upper))(1), 1);
}

// The row lists its second column first.
CHECK(sparse_weights) {
  const auto product = [](var first) {
    const Eigen::Matrix<var, -1, 1> weights = Eigen::Matrix<var, 2, 1>(first, 1);
    const Eigen::VectorXd vector = Eigen::Vector2d(3, 5);
    return stan::math::csr_matrix_times_vector(1, 2, weights, {2, 1}, {1, 3}, vector)(0);
  };
  report_near(slope(product, 2), 5);
}

// Stan's own code takes five words of the arena for each element.
// With an argument, it gives the digests to compare with another build's.
CHECK(lean_sampler) {
  using namespace samplers;
  const uint32_t nuts = digest<Nuts>(), hmc = digest<Static>();
  if (!arguments.empty()) return report("nuts", nuts), report("static", hmc);
  const bool is_same = nuts == digest<StansNuts>() && hmc == digest<StansStatic>();
  report("right", is_same && is_lean<Nuts>() && is_lean<Static>());
}

CHECK(std_normal) {
  const Eigen::Matrix<var, -1, 1> y = Eigen::VectorXd::LinSpaced(100, 1, 100);
  auto& arena = stan::math::ChainableStack::instance_->memalloc_;
  const double* before = arena.alloc_array<double>(1);
  var density = stan::math::std_normal_lpdf(y);
  const long kept = arena.alloc_array<double>(1) - before;
  density.grad();
  const double right = -338350 / 2.0 - 50 * log(2 * M_PI);
  report("right", kept < 300 && std::abs(density.val() - right) < 1e-9 && y.adj() == -y.val());
}

CHECK(unused_values) {
  report_near(slope([](var x) { return stan::math::log_sum_exp(log(0 * x), x); }, 2), 1);
}
