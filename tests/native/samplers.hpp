// Runs the diagonal metric's samplers beside their base classes, which are as Stan made them.
#include <stan/callbacks/stream_logger.hpp>
#include <stan/mcmc/hmc/nuts/diag_e_nuts.hpp>
#include <stan/mcmc/hmc/static/diag_e_static_hmc.hpp>
#include <stan/mcmc/stepsize_adaptation.hpp>
#include <stan/mcmc/var_adaptation.hpp>
#include <boost/random/mixmax.hpp>

// The linker sends this program's own calls of malloc here. Eigen's are among them.
thread_local long allocations = 0;
extern "C" void* __real_malloc(size_t bytes);
extern "C" void* __wrap_malloc(size_t bytes) { return ++allocations, __real_malloc(bytes); }

namespace samplers {

using namespace stan::mcmc;
using Random = boost::random::mixmax;

// What the density does where the first parameter is over 1. A FITFUL one throws at every
// seventh call, and so at the start of some transitions too.
enum Trouble { NONE, THROWS, NAN_VALUE, NAN_SLOPE, NO_MASS, CLIFF, POLE, FATAL, FITFUL, TROUBLES };

void write_bits(std::ostream& out, const double* values, size_t count) {
  out.write(reinterpret_cast<const char*>(values), count * sizeof(double));
}

struct Model {
  size_t size;
  Trouble trouble;
  std::ostream& transcript;
  mutable long calls = 0;

  size_t num_params_r() const { return size; }

  template <bool, bool, typename T>
  T log_prob(Eigen::Matrix<T, -1, 1>& parameters, std::ostream* messages) const {
    const std::vector<T> operands(parameters.data(), parameters.data() + size);
    std::vector<double> q, slopes;
    double density = 0;
    for (const T& each : operands) {
      q.push_back(each.val());
      slopes.push_back(q.size() == 3 ? 0 : -q.back() * (1 + q.size() % 5 * 0.7));
      density += q.back() * slopes.back() / 2;
    }
    write_bits(transcript, q.data(), size);
    if (++calls % 50 == 0) *messages << "printed";
    if (trouble == FITFUL && calls % 7 == 0) throw std::domain_error("fitful");
    if (size && !(q[0] <= 1)) {
      if (trouble == THROWS) throw std::domain_error("beyond " + std::to_string(q[0]));
      if (trouble == FATAL) throw std::out_of_range("fatal");
      if (trouble == NAN_VALUE) density = NAN;
      if (trouble == NAN_SLOPE) slopes[0] = slopes.back() = NAN;
      if (trouble == NO_MASS) density = -INFINITY;
      if (trouble == CLIFF) density -= 1000;
      if (trouble == POLE) density = INFINITY;
    }
    return stan::math::precomputed_gradients(density, operands, slopes);
  }
};

using Nuts = diag_e_nuts<Model, Random>;
using StansNuts = base_nuts<Model, diag_e_metric, expl_leapfrog, Random>;
using Static = diag_e_static_hmc<Model, Random>;
using StansStatic = base_static_hmc<Model, diag_e_metric, expl_leapfrog, Random>;

void limit(StansNuts& sampler, int depth) { sampler.set_max_depth(depth); }
void limit(StansStatic& sampler, int steps) {
  sampler.set_nominal_stepsize_and_L(sampler.get_nominal_stepsize(), steps);
}

// Every position, message, draw, diagnostic and adapted value of two chains that take turns.
template <typename Sampler>
std::string transcript(size_t size, Trouble trouble, double stepsize) {
  std::ostringstream out;
  stan::callbacks::stream_logger logger(out, out, out, out, out);
  const Model model{size, trouble, out};
  Random random(size * TROUBLES + trouble + 1);
  std::vector<Sampler> chains(1, Sampler(model, random));
  std::vector<sample> draws(2, sample(Eigen::VectorXd::Constant(size, 0.1), 0, 0));
  var_adaptation metric(size);
  metric.set_window_params(20, 2, 2, 5, logger);
  chains[0].z().g.setZero();
  chains[0].set_nominal_stepsize(stepsize);
  draws[0] = chains[0].transition(draws[0], logger);
  chains.push_back(chains[0]);
  chains[1].set_stepsize_jitter(0.5);
  for (int i = 0; i < 24; ++i) {
    Sampler& chain = chains[i % 2];
    sample& draw = draws[i % 2];
    std::vector<double> values;
    try {
      limit(chain, 1 + i % 7);
      draw = chain.transition(draw, logger);
      draw.get_sample_params(values);
      chain.get_sampler_params(values);
      chain.get_sampler_diagnostics(values);
      if (metric.learn_variance(chain.z().inv_e_metric_, chain.z().q) && i % 2 && trouble == NONE) {
        chain.init_stepsize(logger);
      }
    } catch (const std::out_of_range& error) {
      out << error.what();
    }
    write_bits(out, values.data(), values.size());
    write_bits(out, draw.cont_params().data(), size);
    out << random();
  }
  return out.str();
}

// A hash of transcripts. Small steps reach the greatest depth, and large ones diverge.
template <typename Sampler>
uint32_t digest() {
  size_t hash = 0;
  const auto add = [&](size_t size, int trouble, double stepsize) {
    std::string text;
    try {
      text = transcript<Sampler>(size, Trouble(trouble), stepsize);
    } catch (const std::out_of_range&) {  // in the first transition
    }
    hash = hash * 31 + std::hash<std::string>()(text);
  };
  for (const size_t size : {0, 1, 2, 3, 4, 7, 10, 37}) {
    for (const double stepsize : {0.03, 0.3, 1.5}) add(size, NONE, stepsize);
  }
  for (int trouble = THROWS; trouble < TROUBLES; ++trouble) {
    for (const size_t size : {1, 7}) add(size, trouble, 0.25);
  }
  return hash;
}

// Whether a transition of many steps allocates only its draw, beyond what the gradients do.
template <typename Sampler>
bool is_lean() {
  std::ostream nowhere(nullptr);
  stan::callbacks::logger logger;
  const Model model{10, NONE, nowhere};
  Random random;
  Sampler sampler(model, random);
  sampler.set_nominal_stepsize(0.01);
  limit(sampler, 5);
  sample draw(Eigen::VectorXd::Zero(10), 0, 0);
  const auto count = [&](auto action) {
    random.seed(1);
    action();  // fills the pools
    random.seed(1);
    allocations = model.calls = 0;
    action();
    return allocations;
  };
  const long of_gradient = count([&] { sampler.init_hamiltonian(logger); });
  const long of_transition = count([&] { sampler.transition(draw, logger); });
  return model.calls > 5 && of_transition - model.calls * of_gradient <= 1;
}

}  // namespace samplers
