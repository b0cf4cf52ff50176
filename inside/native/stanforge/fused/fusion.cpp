#include <stanforge/fused/fusion.hpp>
#include <stanforge/fused/declined.hpp>
#include <stanforge/device/run.hpp>
#include <stanforge/fused/report.hpp>
#include <stanforge/fused/self_check.hpp>
#include <stanforge/fused/device_sweep.hpp>
#include <stanforge/fused/host_sweep.hpp>
#include <sstream>

namespace stanforge {
namespace {

// Not a std::exception, so that it passes through the model's own handler.
struct Replay {};

// After this many evaluations that Stan could do and a kernel could not, the user is told.
constexpr long MANY_REPLAYS = 200;

constexpr char LEFT_TO_STAN[] =
    "the row compiler has left rows to Stan's own code, which is slower: ";

// A SelfCheck::Numbers. It leaves no trace on the tape or in the parameters.
template <typename T, typename Evaluate>
Eigen::ArrayXd numbers_at(const Eigen::ArrayXd& point, T* parameters, Evaluate evaluate) {
  constexpr bool has_gradient = std::is_same_v<T, var>;
  const std::vector<T> given(parameters, parameters + point.size());
  const stan::math::nested_rev_autodiff tape;
  std::copy(point.begin(), point.end(), parameters);
  Eigen::ArrayXd numbers = Eigen::ArrayXd::Constant(1 + has_gradient * point.size(), NAN);
  try {
    T density = evaluate();
    numbers[0] = stan::math::value_of(density);
    if constexpr (has_gradient) {
      density.grad();
      for (long i = 0; i < point.size(); i++) numbers[1 + i] = parameters[i].adj();
    }
  } catch (const Replay&) {
  } catch (const std::exception&) {
  }
  std::copy(given.begin(), given.end(), parameters);
  return numbers;
}

std::string describe(const cl::Error& error) {
  return std::string(error.what()) + " gave OpenCL error " + std::to_string(error.err());
}

}  // namespace

class Fusion::State {
 public:
  struct Use {
    std::unique_ptr<Sweep> sweep;
    bool is_launched = false, is_deferred = false;
    std::array<bool, SelfCheck::KINDS> is_checked = {};
  };

  State(const char* json, const std::vector<const char*>& sources, HostKernels (*kernels)(int))
      : plan(json, sources),
        host_kernels(kernels),
        placement(plan, kernels),
        uses(plan.sweeps.size() + plan.regions),
        is_met(plan.statements.size()) {}

  // Stan's own code runs first, and finds the sizes by which the work is placed.
  template <typename T>
  T run(const Evaluation<T>& evaluation, std::ostream* out) {
    if (!placement.has_any_on()) {
      const T stans = evaluation(out);
      if (is_refused() || !placement.review()) {
        tell();
        return stans;
      }
      out = nullptr;  // it has printed
    }
    sharing.review();
    std::optional<T> found;
    do {
      has_changed = false;
      found = attempt(evaluation, out);
    } while (has_changed);
    if (found && passes_check(evaluation, stan::math::value_of(*found))) {
      if (out && printed_.tellp() > 0) *out << printed_.str() << std::flush;
      fused_ += has_launched();
      on_device_ += has_launched() && placement.uses(Placement::DEVICE);
      placement.review();
      tell();
      return *found;
    }
    declined_calls++;
    const T stans = evaluation(out);
    if (std::isfinite(stan::math::value_of(stans))) {
      if (++replays_ == MANY_REPLAYS && replays_ > fused_) {
        notices_.push_back("most evaluations have an argument on the edge of a function's domain");
      }
      tell();
    }
    return stans;
  }

  void give_up(int region, const std::string& reason) {
    placement.give_up(region, reason);
    notices_.push_back(reason);
  }

  void give_up_all(const std::string& reason) {
    for (int region = 0; region < plan.regions; region++) placement.give_up(region, reason);
  }

  bool is_refused() const { return !refusal_.empty(); }

  std::string report() const { return Report(plan, placement, refusal_).json(on_device_); }

  Sweep& wait(int number) {
    Sweep& sweep = *uses[number].sweep;
    double sum;
    try {
      sum = sweep.wait();
    } catch (const cl::Error& error) {
      give_up(plan.sweeps[number].region, describe(error));
      throw Replay();
    }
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

  const Plan plan;
  HostKernels (*const host_kernels)(int);
  Placement placement;
  Sharing sharing;
  std::vector<Use> uses;  // of each sweep, and then of each region's dense matrices
  std::shared_ptr<dense::Workspace> workspace;
  std::vector<char> is_met;  // of each statement
  Sweep::Inputs inputs;
  std::map<int, std::shared_ptr<void>> computed;
  bool is_attempt = false, propto = false;
  bool has_changed = false;  // a region has gone off, so the attempt is void

 private:
  bool has_launched() const {
    return std::any_of(uses.begin(), uses.end(), [](const Use& use) { return use.is_launched; });
  }

  template <typename T>
  T fused(const Evaluation<T>& evaluation, std::ostream* out) {
    for (Use& use : uses) use.is_launched = use.is_deferred = false;
    for (SweepInput& input : inputs) input.argument.reset();
    propto = evaluation.propto;
    wants_gradient_ = std::is_same_v<T, var>;
    is_attempt = true;
    const std::shared_ptr<void> at_exit(nullptr, [this](void*) { end_attempt(); });
    T total = evaluation(out);
    for (std::size_t number = 0; number < plan.sweeps.size(); number++) {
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
        if (use.is_launched && use.sweep) use.sweep->wait();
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

  // Whether the answer may be used. Each kernel is compared with Stan's code at the first point
  // where that is finite, and then whenever the check is due.
  template <typename T>
  bool passes_check(const Evaluation<T>& evaluation, double density) {
    if (!check_.is_on() || !has_launched()) return true;
    const SelfCheck::Kind kind = std::is_same_v<T, double> ? SelfCheck::DENSITY
                                 : evaluation.propto       ? SelfCheck::PROPORTIONAL_GRADIENT
                                                           : SelfCheck::GRADIENT;
    const bool is_first = std::any_of(uses.begin(), uses.end(), [&](const Use& use) {
      return use.is_launched && !use.is_checked[kind];
    });
    if (!check_.is_due(kind, density, evaluation.parameters, evaluation.count) && !is_first) {
      has_given_unchecked_ = true;
      return true;
    }
    Eigen::ArrayXd point(evaluation.count);
    for (long i = 0; i < point.size(); i++)
      point[i] = stan::math::value_of(evaluation.parameters[i]);
    const SelfCheck::Verdict verdict = check_.compare(
        kind, is_first, point,
        [&](const Eigen::ArrayXd& at) {
          return numbers_at(at, evaluation.parameters, [&] { return fused(evaluation, nullptr); });
        },
        [&](const Eigen::ArrayXd& at) {
          return numbers_at(at, evaluation.parameters, [&] { return evaluation(nullptr); });
        });
    if (!verdict.is_decided) return false;
    for (Use& use : uses) use.is_checked[kind] |= use.is_launched;
    if (!verdict.difference.empty()) distrust(verdict.difference);
    return verdict.difference.empty();
  }

  // An answer that was not compared may have been wrong too, and has steered the algorithm.
  void distrust(const std::string& difference) {
    give_up_all("the row compiler has a fault");
    const std::string reason = difference + ". Please report that, with the model";
    if (!has_given_unchecked_) return notices_.push_back(reason);
    if (run::can_restart()) {
      run::tell_user(LEFT_TO_STAN + reason + ". The run starts again.");
      run::restart("STANFORGE_FUSE", "0");
    }
    run::fail("the results of this run cannot be trusted: the row compiler has a fault, for " +
              reason + ".\nRun it again without OpenCL, or with STANFORGE_FUSE=0.");
  }

  // Only once Stan has had no complaint of its own. The user is told once that the work stays on
  // the CPU, and a notice of a failure has said so.
  void tell() {
    for (const std::string& each : notices_) run::tell_user(LEFT_TO_STAN + each + ".");
    if (!std::exchange(has_told_, true) && notices_.empty()) {
      const std::string notice = Report(plan, placement, refusal_).notice();
      if (!notice.empty()) run::tell_user(notice);
    }
    notices_.clear();
  }

  const std::string refusal_ =
      setting("STANFORGE_FUSE") == "0" ? "STANFORGE_FUSE is 0" : plan.reason;
  SelfCheck check_;
  bool wants_gradient_ = false, has_given_unchecked_ = false, has_told_ = false;
  long fused_ = 0, on_device_ = 0, replays_ = 0;
  std::ostringstream printed_;
  std::vector<std::string> notices_;
};

Fusion::Fusion(const char* plan, std::initializer_list<const char*> sources,
               HostKernels (*host_kernels)(int))
    : state_(std::make_shared<State>(plan, sources, host_kernels)) {
  run::describe_with([state = state_.get()] { return state->report(); });
}

double Fusion::run(const Evaluation<double>& evaluation, std::ostream* out) {
  return state_->run(evaluation, out);
}

var Fusion::run(const Evaluation<var>& evaluation, std::ostream* out) {
  return state_->run(evaluation, out);
}

bool Fusion::lacks_sizes() const { return state_->placement.lacks_sizes(); }

void Fusion::set_sizes(std::initializer_list<double> sizes) { state_->placement.set_sizes(sizes); }

void Fusion::reach(int path) noexcept { state_->placement.reach(path); }

bool Fusion::is_new(int statement) noexcept {
  return !std::exchange(state_->is_met[statement], true) && !state_->is_refused();
}

void Fusion::set_size(int number, double size) { state_->placement.set_size(number, size); }

void Fusion::set_rows(int sweep, std::initializer_list<int> extents) {
  const int region = state_->plan.sweeps[sweep].region;
  const bool was_on = is_on(region);
  state_->placement.set_rows(sweep, {extents.begin(), extents.end()});
  state_->has_changed |= was_on && !is_on(region);
}

// With no reason, it is called while an exception is handled.
void Fusion::leave(int region, const char* reason) noexcept {
  std::string told = reason ? reason : "an index or a size that it needs can be out of range";
  try {
    if (!reason) throw;
  } catch (const std::length_error& error) {
    told = error.what();
  } catch (const std::exception&) {
  }
  state_->has_changed |= is_on(region);
  state_->placement.leave(region, told);
}

void Fusion::review_attempt() const { require(!state_->is_attempt || !state_->has_changed); }

bool Fusion::is_on(int region) const noexcept {
  return state_->is_attempt && state_->placement.is_on(region);
}

std::shared_ptr<void>& Fusion::computed(int number) { return state_->computed[number]; }

// A container of data is kept only where it is used, and more may come to be used there.
bool Fusion::lacks(int input) const noexcept {
  if (input >= int(state_->inputs.size())) return true;
  const SweepInput& own = state_->inputs[input];
  if (!own.copy && !own.bytes) return !own.is_given;
  return (!own.copy && state_->placement.uses(Placement::DEVICE)) ||
         (!own.bytes && state_->placement.uses(Placement::HOST));
}

bool Fusion::is_taken(int input) const { return !lacks(input) && state_->inputs[input].argument; }

void Fusion::store(int input, std::unique_ptr<Argument> argument, bool is_fixed) {
  if (input >= int(state_->inputs.size())) state_->inputs.resize(input + 1);
  SweepInput& stored = state_->inputs[input];
  require(!stored.is_given || stored.sizes == sizes_);
  stored.sizes = sizes_;
  if (is_fixed && !argument->is_scalar) {
    const std::string_view bytes(static_cast<const char*>(argument->host), argument->bytes());
    if (!stored.bytes && state_->placement.uses(Placement::HOST))
      stored.bytes.emplace(bytes.begin(), bytes.end());
    try {
      if (!stored.copy && state_->placement.uses(Placement::DEVICE)) {
        const DeviceLock lock;
        if (Sharing::is_wanted()) stored.digest = std::hash<std::string_view>{}(bytes);
        stored.copy = Device::current().filled(argument->host, argument->bytes());
      }
    } catch (const cl::Error& error) {
      state_->give_up_all("the device has no room for the data");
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

void Fusion::require(bool holds) const {
  if (!holds) throw Replay();
}

void Fusion::launch(int sweep) {
  State& state = *state_;
  State::Use& use = state.uses[sweep];
  const SweepPlan& plan = state.plan.sweeps[sweep];
  const long rows = state.placement.rows(sweep);
  require(rows >= 0);
  if (!rows) return;
  try {
    if (!use.sweep) {
      for (const SweepPlan::Input& each : plan.inputs) {
        state.inputs.resize(std::max<int>(state.inputs.size(), each.number + 1));
      }
      if (state.placement.where(plan.region) == Placement::HOST) {
        use.sweep =
            std::make_unique<HostSweep>(plan, state.inputs, rows, state.host_kernels(sweep));
      } else {
        use.sweep = std::make_unique<DeviceSweep>(plan, state.inputs, rows, state.sharing);
      }
    }
    use.sweep->launch(state.inputs, state.propto);
    use.is_launched = true;
    return;
  } catch (const Unfusable& refusal) {
    state.give_up(plan.region, refusal.reason);
  } catch (const cl::Error& error) {
    state.give_up(plan.region, describe(error));
  } catch (const std::system_error& error) {
    state.give_up(plan.region, error.what());
  }
  throw Replay();
}

dense::Turn Fusion::take_turn(int region) {
  state_->uses[state_->plan.sweeps.size() + region].is_launched = true;
  return {state_->workspace, [=](const std::string& reason) { state_->give_up(region, reason); }};
}

void Fusion::defer(int sweep) { state_->uses[sweep].is_deferred = true; }

// A sweep with no rows, or on a side that was not taken, has not been launched.
double Fusion::sum_alone(int sweep) {
  return state_->uses[sweep].is_launched ? state_->wait(sweep).wait() : 0;
}

var Fusion::sum_with_gradient(int sweep) {
  return state_->uses[sweep].is_launched ? state_->sum_with_gradient(sweep) : var(0);
}

}  // namespace stanforge
