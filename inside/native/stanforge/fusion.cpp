#include <stanforge/fusion.hpp>
#include <stanforge/routing.hpp>
#include <stanforge/sweep.hpp>
#include <sstream>

namespace stanforge {
namespace {

// Not a std::exception, so that it passes through the model's own handler.
struct Replay {};

// After this many evaluations that Stan could do and a kernel could not, the user is told.
constexpr long MANY_REPLAYS = 200;

// The CPU takes about as long over this many columns of a product as over the rest of a row.
constexpr double COLUMNS_A_ROW = 32;

// The density, and then its gradient if it has one. It leaves no trace on the tape.
template <typename T, typename Evaluate>
Eigen::ArrayXd numbers_of(const Fusion::Evaluation<T>& evaluation, Evaluate evaluate) {
  if constexpr (std::is_same_v<T, double>) {
    return Eigen::ArrayXd::Constant(1, evaluate());
  } else {
    const Eigen::Map<const Eigen::Matrix<var, -1, 1>> parameters(evaluation.parameters,
                                                                 evaluation.count);
    const Eigen::VectorXd before = parameters.adj();
    stan::math::nested_rev_autodiff tape;
    var density = evaluate();
    for (const var& each : parameters) each.adj() = 0;
    density.grad();
    Eigen::ArrayXd numbers(1 + evaluation.count);
    numbers << density.val(), parameters.adj().array();
    for (long i = 0; i < evaluation.count; i++) parameters[i].adj() = before[i];
    return numbers;
  }
}

// Empty if they agree. A sum that nearly cancels is allowed the rounding of its largest terms.
std::string difference(const Eigen::ArrayXd& found, const Eigen::ArrayXd& stans) {
  const Eigen::ArrayXd allowed = 1e-7 * stans.abs().max(1.0) + 1e-11 * stans.abs().maxCoeff();
  for (Eigen::Index i = 0; i < stans.size(); i++) {
    if (std::abs(found[i] - stans[i]) <= allowed[i]) continue;
    std::ostringstream text;
    text.precision(12);
    text << "its " << (i ? "derivative by parameter " + std::to_string(i) : "log density") << ", "
         << found[i] << ", differs from Stan's, " << stans[i]
         << ". Please report that, with the model";
    return text.str();
  }
  return "";
}

}  // namespace

class Fusion::State {
 public:
  struct Use {
    long rows = -1;
    std::optional<Sweep> sweep;
    bool is_launched = false, is_deferred = false;
    unsigned checked = 0;  // a bit for each kind of evaluation
  };

  State(const char* shared, std::vector<SweepPlan> given)
      : functions(shared), plans(std::move(given)), uses(plans.size()) {
    for (const SweepPlan& plan : plans)
      regions.resize(std::max<int>(regions.size(), plan.region + 1), UNKNOWN);
  }

  template <typename T>
  T run(const Evaluation<T>& evaluation, std::ostream* out) {
    if (!is_wanted_) return evaluation(out);
    sharing.review();
    std::optional<T> found;
    do {
      has_changed = false;
      found = attempt(evaluation, out);
    } while (has_changed);
    if (found && (!checks_itself_ || is_checked(evaluation))) {
      if (out && printed_.tellp() > 0) *out << printed_.str() << std::flush;
      fused_++;
      return *found;
    }
    declined_calls++;
    const T stans = evaluation(out);
    if (std::isfinite(stan::math::value_of(stans))) tell();
    return stans;
  }

  void give_up(int region, const std::string& reason) {
    regions[region] = OFF;
    notices_.push_back(reason);
  }

  Sweep& wait(int number) {
    Sweep& sweep = *uses[number].sweep;
    const double sum = sweep.wait();
    // Early warm-up often overflows to a density of 0. Stan would agree, and far later.
    const bool is_usable = std::isfinite(sum) && (!wants_gradient_ || sweep.has_finite_gradient());
    if (!is_usable && !(sum == -INFINITY && uses[number].is_deferred)) throw Replay();
    return sweep;
  }

  var sum_with_gradient(int number) {
    Sweep& sweep = wait(number);
    const var result = sweep.wait();
    sweep.connect(inputs, result);
    return result;
  }

  enum Region { UNKNOWN, ON, OFF };

  const char* functions;
  const std::vector<SweepPlan> plans;
  Sharing sharing;
  std::vector<Use> uses;
  std::vector<Region> regions;
  Sweep::Inputs inputs;
  bool is_attempt = false, propto = false;
  bool has_changed = false;  // a region has come on or gone off, so the attempt is void

 private:
  template <typename T>
  T fused(const Evaluation<T>& evaluation, std::ostream* out) {
    for (Use& use : uses) use.is_launched = use.is_deferred = false;
    for (SweepInput& input : inputs) input.argument.reset();
    propto = evaluation.propto;
    wants_gradient_ = std::is_same_v<T, var>;
    is_attempt = true;
    const std::shared_ptr<void> at_exit(nullptr, [this](void*) { end_attempt(); });
    T total = evaluation(out);
    for (std::size_t number = 0; number < uses.size(); number++) {
      if (!uses[number].is_launched) continue;
      const double sum = wait(number).wait();
      if constexpr (std::is_same_v<T, var>) {
        if (uses[number].is_deferred) total += sum_with_gradient(number);
      } else if (uses[number].is_deferred) {
        total += sum;
      }
    }
    return total;
  }

  // The device may still be reading what the next attempt will overwrite.
  void end_attempt() noexcept {
    is_attempt = false;
    for (Use& use : uses) {
      try {
        if (use.is_launched) use.sweep->wait();
      } catch (const cl::Error&) {  // which the attempt has met too, or the next one will
      }
    }
  }

  // What it prints is held back, because a replay would print it again.
  template <typename T>
  std::optional<T> attempt(const Evaluation<T>& evaluation, std::ostream* out) {
    printed_.str("");
    if (out) printed_.precision(out->precision());
    try {
      return fused(evaluation, out ? &printed_ : nullptr);
    } catch (const Replay&) {
    } catch (const std::exception&) {  // Stan's own code may throw earlier, or in other words
    }
    return {};
  }

  // Each kernel is compared with Stan's code once, at the first point where that is finite.
  template <typename T>
  bool is_checked(const Evaluation<T>& evaluation) {
    const unsigned kind = std::is_same_v<T, double> ? 1 : evaluation.propto ? 2 : 4;
    std::vector<int> unchecked;
    for (std::size_t number = 0; number < uses.size(); number++) {
      if (uses[number].is_launched && !(uses[number].checked & kind)) unchecked.push_back(number);
    }
    if (unchecked.empty()) return true;
    std::string differs;
    try {
      const Eigen::ArrayXd stans = numbers_of(evaluation, [&] { return evaluation(nullptr); });
      if (!stans.allFinite()) return false;
      differs =
          difference(numbers_of(evaluation, [&] { return fused(evaluation, nullptr); }), stans);
    } catch (const std::exception&) {
      return false;
    }
    for (int number : unchecked) uses[number].checked |= kind;
    if (!differs.empty()) {
      std::fill(regions.begin(), regions.end(), OFF);
      notices_.push_back(differs);
    }
    return differs.empty();
  }

  // Only once Stan has had no complaint of its own.
  void tell() {
    if (++replays_ == MANY_REPLAYS && replays_ > fused_) {
      notices_.push_back("most evaluations have an argument on the edge of a function's domain");
    }
    for (const std::string& each : std::exchange(notices_, {})) {
      std::cerr << "stanforge: the row compiler has left rows to Stan's own code, which is slower: "
                << each << ".\n";
    }
  }

  const bool is_wanted_ = setting("STANFORGE_FUSE") != "0";
  const bool checks_itself_ = setting("STANFORGE_SELF_CHECK") != "0";
  bool wants_gradient_ = false;
  long fused_ = 0, replays_ = 0;
  std::ostringstream printed_;
  std::vector<std::string> notices_;
};

Fusion::Fusion(const char* functions, std::vector<SweepPlan> sweeps)
    : state_(std::make_shared<State>(functions, std::move(sweeps))) {}

double Fusion::run(const Evaluation<double>& evaluation, std::ostream* out) {
  return state_->run(evaluation, out);
}

var Fusion::run(const Evaluation<var>& evaluation, std::ostream* out) {
  return state_->run(evaluation, out);
}

bool Fusion::is_on(int region) const {
  return state_->is_attempt && state_->regions[region] == State::ON;
}

bool Fusion::lacks_rows(int sweep) const {
  return state_->is_attempt && state_->uses[sweep].rows < 0;
}

void Fusion::set_rows(int sweep, std::initializer_list<long> extents, long width) {
  double rows = 1;
  for (long each : extents) rows *= std::max(each, 0L);
  state_->uses[sweep].rows = std::min<double>(rows, INT_MAX);
  const int region = state_->plans[sweep].region;
  const State::Region before = state_->regions[region];
  const bool is_large = rows * std::max(1.0, width / COLUMNS_A_ROW) > host_limit();
  if (before == State::UNKNOWN && is_large) state_->regions[region] = State::ON;
  if (rows >= INT_MAX) state_->give_up(region, "there are over 2^31 rows");
  // With an empty inner loop, no row would make the checks of the outer one.
  if (!rows && *extents.begin() > 0) state_->regions[region] = State::OFF;
  if (state_->regions[region] == before) return;
  state_->has_changed = true;
  throw Replay();
}

bool Fusion::lacks(int input) const {
  return input >= int(state_->inputs.size()) || !state_->inputs[input].is_given;
}

bool Fusion::is_taken(int input) const { return !lacks(input) && state_->inputs[input].argument; }

void Fusion::store(int input, std::unique_ptr<Argument> argument, bool is_fixed, DeviceCopy* copy) {
  if (input >= int(state_->inputs.size())) state_->inputs.resize(input + 1);
  SweepInput& stored = state_->inputs[input];
  require(!stored.is_given || stored.sizes == sizes_);
  stored.sizes = sizes_;
  if (is_fixed && !argument->is_scalar) {
    argument->copy = copy ? copy : &stored.copy;
    try {
      const DeviceLock lock;
      if (Sharing::is_wanted()) {
        stored.digest = std::hash<std::string_view>{}(
            {static_cast<const char*>(argument->host), argument->bytes()});
      }
      stored.copy = Device::current().resident(*argument);
    } catch (const cl::Error& error) {
      std::fill(state_->regions.begin(), state_->regions.end(), State::OFF);
      state_->give_up(0, "the device has no room for the data (OpenCL error " +
                             std::to_string(error.err()) + ")");
      throw Replay();
    }
  } else if (argument->is_integer) {
    stored.values = Eigen::VectorXi::Map(static_cast<const int*>(argument->host), argument->size())
                        .cast<double>();
  } else {
    stored.values =
        Eigen::VectorXd::Map(static_cast<const double*>(argument->host), argument->size());
  }
  stored.is_given = true;
  if (!is_fixed) stored.argument = std::move(argument);
}

int Fusion::size(int input, int dimension) const {
  const std::vector<int>& sizes = state_->inputs[input].sizes;
  return dimension < int(sizes.size()) ? sizes[dimension] : 0;
}

void Fusion::require(bool holds) const {
  if (!holds) throw Replay();
}

void Fusion::launch(int sweep) {
  State& state = *state_;
  State::Use& use = state.uses[sweep];
  const SweepPlan& plan = state.plans[sweep];
  if (!use.rows) return;
  try {
    if (!use.sweep) {
      for (const SweepPlan::Input& each : plan.inputs) {
        state.inputs.resize(std::max<int>(state.inputs.size(), each.number + 1));
      }
      use.sweep.emplace(plan, state.functions, state.inputs, use.rows, state.sharing);
    }
    use.sweep->launch(state.inputs, state.propto);
    use.is_launched = true;
    return;
  } catch (const Unfusable& refusal) {
    state.give_up(plan.region, refusal.reason);
  } catch (const cl::Error& error) {
    state.give_up(plan.region,
                  std::string(error.what()) + " gave OpenCL error " + std::to_string(error.err()));
  } catch (const std::system_error& error) {
    state.give_up(plan.region, error.what());
  }
  throw Replay();
}

void Fusion::defer(int sweep) { state_->uses[sweep].is_deferred = true; }

double Fusion::sum_alone(int sweep) {
  return state_->uses[sweep].rows ? state_->wait(sweep).wait() : 0;
}

var Fusion::sum_with_gradient(int sweep) {
  return state_->uses[sweep].rows ? state_->sum_with_gradient(sweep) : var(0);
}

}  // namespace stanforge
