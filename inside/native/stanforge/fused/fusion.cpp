#include <stan/model/model_base.hpp>
#include <stanforge/fused/fusion.hpp>
#include <stanforge/fused/declined.hpp>
#include <stanforge/device/driver.hpp>
#include <stanforge/fused/draw_check.hpp>
#include <stanforge/fused/per_thread.hpp>
#include <stanforge/fused/report.hpp>
#include <stanforge/fused/self_check.hpp>
#include <stanforge/fused/parameters.hpp>
#include <stanforge/fused/sweeps.hpp>
#include <stanforge/fused/trust.hpp>
#include <sstream>

namespace stanforge {
namespace {

// After this many evaluations that Stan could do and a kernel could not, the user is told.
constexpr long MANY_REPLAYS = 200;
// Draws are left to Stan once it has had to make this many more than the kernels have.
constexpr long MANY_REPLAYED_DRAWS = 8;

constexpr char FORKED[] =
    "this process is a fork of one that had opened the device. Start it by spawning, or use "
    "threads";

// Stan's, for the self-check. It leaves no trace on the tape or in the parameters.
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
  } catch (const std::exception&) {
  }
  std::copy(given.begin(), given.end(), parameters);
  return numbers;
}

template <typename Action>
struct AtExit {
  ~AtExit() { action(); }
  Action action;
};
template <typename Action>
AtExit(Action) -> AtExit<Action>;

}  // namespace

// What a model's threads have in common.
class Fusion::Common {
 public:
  Common(const char* json, const std::vector<const char*>& sources, HostKernels (*kernels)(int))
      : plan(json, sources), host_kernels(kernels) {}

  const Plan plan;
  HostKernels (*const host_kernels)(int);
  const std::string refusal = setting("STANFORGE_FUSE") == "0" ? "STANFORGE_FUSE is 0"
                              : driver::is_inherited()         ? FORKED
                                                               : plan.reason;
  Shelf shelf;
  Trust trust;
  PerThread<State> states;
};

// One thread's. It places the work from the data alone, and so as every other thread does.
class Fusion::State {
 public:
  explicit State(Common& common)
      : common(common),
        placement(plan),
        sweeps(plan, placement, common.host_kernels, common.shelf, !common.states.count()),
        is_met(plan.statements.size()),
        is_checked_(sweeps.count()) {}

  // The sampler's way in. The model is given variables that are yet to be made.
  bool gradient(const stan::model::model_base& model, const Eigen::VectorXd& point, double& density,
                Eigen::VectorXd& gradient, std::ostream* out) {
    const bool is_placed = placement.has_any_on();
    if (!is_placed && !placement.lacks_sizes()) return false;
    const stan::math::nested_rev_autodiff tape;
    unmade_.resize(point.size());
    if (is_placed) {
      asked_at_ = point.data();
    } else {  // a new thread's first
      unmade_ = point;
    }
    const AtExit at_exit{[&] {
      asked_at_ = nullptr;
      if ((is_placed || placement.has_any_on()) && !sampler::share_out)
        sampler::share_out = crew::share_out;
    }};
    var found = model.log_prob_propto_jacobian(unmade_, out);
    if (!asked_at_) {  // Stan's code has answered
      found.grad();
      gradient_ = unmade_.adj();
    }
    density = found.val();
    gradient.swap(gradient_);
    return true;
  }

  // Stan's own code runs first, and finds the sizes by which the work is placed.
  template <typename T>
  T run(const Evaluation<T>& evaluation, std::ostream* out) {
    heed_others();
    if (!placement.has_any_on()) {
      const T stans = by_stan(evaluation, out);
      if (is_refused() || !placement.review()) {
        tell();
        return stans;
      }
      out = nullptr;  // it has printed
    }
    // With work newly placed it is made again, or its rounding would depend on the thread's past.
    while (const std::optional<T> found = answer(evaluation, out)) {
      out = nullptr;
      if (placement.review()) continue;
      tell();
      return *found;
    }
    declined_calls++;
    const T stans = by_stan(evaluation, out);
    if (std::isfinite(stan::math::value_of(stans))) {
      if (++replays_ == MANY_REPLAYS && replays_ > fused_) {
        notices_.push_back("most evaluations have an argument on the edge of a function's domain");
      }
      tell();
    }
    return stans;
  }

  // As run() does, for a draw. Each try begins with the generator as it was.
  void write(const Writing& writing, std::ostream* out) {
    heed_others();
    const stan::rng_t start = writing.rng;
    if (!placement.has_any_on()) {
      writing.write(writing.point, out);
      if (is_refused() || !placement.review()) return;
      writing.rewind(start);
      out = nullptr;
    }
    const bool is_written = try_to_write(writing, start, out);
    tell_failures();
    if (is_written) {
      placement.review();
      return;
    }
    if (++replays_ > fused_ + MANY_REPLAYED_DRAWS) give_up_all("its numbers are not all finite");
    writing.rewind(start);
    writing.write(writing.point, out);
  }

  void give_up(int region, const std::string& reason) {
    placement.give_up(region, reason);
    notices_.push_back(reason);
  }

  void give_up_all(const std::string& reason) {
    for (int region = 0; region < plan.regions; region++) placement.give_up(region, reason);
  }

  bool is_refused() const { return !common.refusal.empty(); }

  Report report() const { return Report(plan, placement, common.refusal); }

  Common& common;
  const Plan& plan = common.plan;
  Placement placement;
  Sweeps sweeps;
  Parameters parameters;
  std::shared_ptr<dense::Workspace> workspace;
  std::vector<char> is_met;  // of each statement
  std::map<int, std::shared_ptr<void>> computed;
  std::vector<int> sizes;  // of the input that is being stored
  SelfCheck check;
  long on_device = 0;  // evaluations
  long draws = 0, next_milestone = 1;
  bool is_attempt = false;
  bool has_changed = false;  // a region has gone off, so the attempt is void

 private:
  template <typename T>
  T by_stan(const Evaluation<T>& evaluation, std::ostream* out) {
    if (asked_at_) {
      std::copy_n(std::exchange(asked_at_, nullptr), evaluation.count, evaluation.parameters);
    }
    return evaluation(out);
  }

  // What has happened outside this thread.
  void heed_others() {
    common.trust.require_no_verdict();
    if (has_given_up_ || is_refused()) return;
    if (driver::is_inherited() && (placement.has_any_on() || placement.lacks_sizes()))
      notices_.push_back(FORKED);
    has_given_up_ = driver::is_inherited() || common.trust.is_lost();
    if (has_given_up_) give_up_all(driver::is_inherited() ? FORKED : Trust::FAULT);
  }

  template <typename Test>
  bool has_launched(Test holds) const {
    for (int sweep = 0; sweep < sweeps.count(); sweep++) {
      if (sweeps.is_launched(sweep) && holds(sweep)) return true;
    }
    return false;
  }

  bool has_launched() const {
    return has_launched([](int) { return true; });
  }

  std::optional<double> answer(const Evaluation<double>& evaluation, std::ostream* out) {
    return checked(evaluation, evaluation.parameters, out);
  }

  // The whole log density is one node on the caller's tape.
  std::optional<var> answer(const Evaluation<var>& evaluation, std::ostream* out) {
    if (asked_at_) return checked(evaluation, asked_at_, out);
    using Variables = Eigen::Matrix<var, -1, 1>;
    auto own = Variables::Map(evaluation.parameters, evaluation.count);
    stan::arena_t<Variables> given(own.size());
    std::copy(own.begin(), own.end(), given.begin());
    const AtExit at_exit{[&] { own = given; }};
    const Eigen::VectorXd point = given.val();
    const std::optional<double> density = checked(evaluation, point.data(), out);
    if (!density) return {};
    return stan::math::make_callback_var(
        *density, [given, slopes = stan::math::to_arena(gradient_)](const auto& result) mutable {
          if (result.adj()) given.adj() += result.adj() * slopes;
        });
  }

  // Runs `fused`, and says whether it came to its end. What it prints is held back, because a
  // replay would print it again.
  template <typename Fused>
  bool attempt(std::ostream* out, Fused fused) {
    bool is_done;
    do {
      is_done = has_changed = false;
      printed_.str("");
      if (out) printed_.precision(out->precision());
      try {
        is_attempt = true;
        const AtExit at_exit{[this] { is_attempt = false; }};
        fused(out ? &printed_ : nullptr);
        is_done = true;
      } catch (const Unfusable& refusal) {
        give_up(refusal.region, refusal.reason);
      } catch (const Replay&) {
      } catch (const std::exception&) {  // Stan's own code may throw earlier, or in other words
      }
    } while (has_changed);
    return is_done;
  }

  void accept(std::ostream* out) {
    if (out && printed_.tellp() > 0) *out << printed_.str() << std::flush;
    fused_ += has_launched();
    on_device += has_launched([&](int it) { return sweeps.is_on_device(it); });
  }

  bool is_unchecked(SelfCheck::Kind kind) const {
    return has_launched([&](int sweep) { return !is_checked_[sweep][kind]; });
  }

  // Whether the kernels that were launched may be used.
  bool judge(SelfCheck::Kind kind, const std::string& difference) {
    for (std::size_t sweep = 0; sweep < is_checked_.size(); sweep++)
      is_checked_[sweep][kind] |= sweeps.is_launched(sweep);
    if (difference.empty()) return true;
    give_up_all(Trust::FAULT);
    common.trust.lose(difference);
    return false;
  }

  template <typename T>
  std::optional<double> checked(const Evaluation<T>& evaluation, const double* point,
                                std::ostream* out) {
    sweeps.review_sharing(common.states.count() > 1);
    double found;
    if (!attempt(out, [&](std::ostream* held) { found = fused(evaluation, point, held); }) ||
        !passes_check(evaluation, point, found))
      return {};
    accept(out);
    return found;
  }

  bool passes_check(const Writing& writing, const stan::rng_t& start) {
    if (!draw_check_.is_due(is_unchecked(SelfCheck::DENSITY)))
      return common.trust.allows_unchecked();
    const std::optional<std::string> difference = DrawCheck::difference(writing, start);
    if (!difference) give_up_all("rounding decides its numbers");
    return difference && judge(SelfCheck::DENSITY, *difference);
  }

  // A chain that finds no room on the card for this must not lose its warm-up to wait for some.
  bool try_to_write(const Writing& writing, const stan::rng_t& start, std::ostream* out) {
    const run::NoRestart no_restart;
    bool is_again = false;
    const bool is_done = attempt(out, [&](std::ostream* held) {
      if (std::exchange(is_again, true)) writing.rewind(start);
      sweeps.begin(false);
      writing.write(writing.point, held);
      sweeps.finish();
    });
    if (!is_done) return false;
    if (has_launched() && !passes_check(writing, start)) return false;
    run::draws_on_device += has_launched();
    accept(out);
    return true;
  }

  // It has a tape of its own, with variables only for the parameters that Stan's code reads.
  template <typename T>
  double fused(const Evaluation<T>& evaluation, const double* point, std::ostream* out) {
    const stan::math::nested_rev_autodiff tape;
    const long count = evaluation.count;
    T* const variables = evaluation.parameters;
    sweeps.begin(evaluation.propto);
    sweeps.gradient.begin(count);
    parameters.begin(point, &sweeps.gradient);
    const AtExit at_exit{[this] { sweeps.end(); }};
    if constexpr (std::is_same_v<T, double>) {
      const double stans_part = evaluation(out);
      return stans_part + sweeps.finish();
    } else {
      parameters.each_taped(placement, count, [&](long i) { variables[i] = point[i]; });
      const var stans_part = evaluation(out);
      const double density = stans_part.val() + sweeps.finish();
      stans_part.adj() += 1;
      stan::math::grad();
      bool is_finite = sweeps.gradient.settle();
      parameters.each_taped(placement, count, [&](long i) {
        is_finite &= std::isfinite(gradient_[i] += variables[i].adj());
      });
      if (std::isfinite(density) && !is_finite) throw Replay();
      return density;
    }
  }

  // Whether the answer may be used. Each kernel is compared with Stan's code at the first point
  // where that is finite, and then whenever the check is due.
  template <typename T>
  bool passes_check(const Evaluation<T>& evaluation, const double* point, double density) {
    if (!check.is_on() || !has_launched()) return true;
    constexpr bool has_gradient = std::is_same_v<T, var>;
    const SelfCheck::Kind kind = !has_gradient       ? SelfCheck::DENSITY
                                 : evaluation.propto ? SelfCheck::PROPORTIONAL_GRADIENT
                                                     : SelfCheck::GRADIENT;
    const bool is_first = is_unchecked(kind);
    if (!check.is_due(kind, density, point, evaluation.count) && !is_first)
      return common.trust.allows_unchecked();
    Eigen::ArrayXd found(1 + has_gradient * evaluation.count);
    found[0] = density;
    found.tail(found.size() - 1) = gradient_.head(found.size() - 1);
    check.is_noisy = bool(workspace);
    const SelfCheck::Verdict verdict = check.compare(
        kind, is_first, Eigen::ArrayXd::Map(point, evaluation.count), found,
        [&](const Eigen::ArrayXd& at) {
          return numbers_at(at, evaluation.parameters, [&] { return evaluation(nullptr); });
        });
    return verdict.is_decided && judge(kind, verdict.difference);
  }

  void tell_failures() {
    for (const std::string& each : notices_) common.trust.tell_left_to_stan(each);
    notices_.clear();
  }

  // Only once Stan has had no complaint of its own. The user is told once that the work stays on
  // the CPU, and a notice of a failure has said so.
  void tell() {
    tell_failures();
    if (!common.trust.is_first_word()) return;
    if (const std::string notice = report().notice(); !notice.empty()) common.trust.tell(notice);
  }

  std::vector<std::array<bool, SelfCheck::KINDS>> is_checked_;  // of each sweep
  Eigen::VectorXd& gradient_ = sweeps.gradient.numbers;
  Eigen::Matrix<var, -1, 1> unmade_;
  const double* asked_at_ = nullptr;  // the point, while those are unmade
  DrawCheck draw_check_;
  bool has_given_up_ = false;
  long fused_ = 0, replays_ = 0;
  std::ostringstream printed_;
  std::vector<std::string> notices_;
};

class Fusion::Threads final : public Common, public run::Fused {
 public:
  using Common::Common;

  State& own() {
    return states.own([this] { return std::make_unique<State>(*this); });
  }

  bool gradient(const Model& model, const Eigen::VectorXd& point, double& density,
                Eigen::VectorXd& gradient, std::ostream* out) override {
    return own().gradient(model, point, density, gradient, out);
  }

  // Pathfinder's writer has no State, and must not touch the model.
  void check(const Model& model) override {
    if (State* state = states.find()) state->check.check_latest(model);
  }

  void check_all(const Model& model) override {
    states.each([&](State& each) { each.check.check_latest(model); });
  }

  // A thread's draws 1, 8, 64 and so on stand for milestones.
  void before_draw(const Model& model) override {
    if (State* state = states.find(); state && ++state->draws == state->next_milestone) {
      state->next_milestone *= 8;
      check(model);
    }
    trust.require_no_verdict();
  }

  bool is_integer(const std::string& variable) const override {
    return std::count(plan.integers.begin(), plan.integers.end(), variable);
  }

  // As the busiest thread has placed the work, with the evaluations of all.
  std::string report() override {
    const auto rank = [](State* it) {
      return std::pair(it->on_device, !it->placement.lacks_sizes());
    };
    State* busiest = &own();
    long evaluations = 0;
    states.each([&](State& each) {
      evaluations += each.on_device;
      if (rank(&each) > rank(busiest)) busiest = &each;
    });
    return busiest->report().json(evaluations);
  }
};

// A fork must not free what is its parent's on the device.
Fusion::Fusion(const char* plan, std::initializer_list<const char*> sources,
               HostKernels (*host_kernels)(int))
    : threads_(new Threads(plan, sources, host_kernels), [](Threads* threads) {
        if (!driver::is_inherited()) delete threads;
      }) {
  if (!threads_->plan.is_of_draws) run::offer(*threads_);
}

Fusion::State& Fusion::state() const { return threads_->own(); }

double Fusion::run(const Evaluation<double>& evaluation, std::ostream* out) {
  return state().run(evaluation, out);
}

var Fusion::run(const Evaluation<var>& evaluation, std::ostream* out) {
  return state().run(evaluation, out);
}

void Fusion::write(const Writing& writing, std::ostream* out) { state().write(writing, out); }

bool Fusion::lacks_sizes() const { return state().placement.lacks_sizes(); }

void Fusion::set_sizes(std::initializer_list<double> sizes) { state().placement.set_sizes(sizes); }

void Fusion::reach(int path) noexcept { state().placement.reach(path); }

bool Fusion::is_new(int statement) noexcept {
  return !std::exchange(state().is_met[statement], true) && !state().is_refused();
}

void Fusion::set_size(int number, double size) { state().placement.set_size(number, size); }

void Fusion::set_rows(int sweep, std::initializer_list<int> extents) {
  const int region = state().plan.sweeps[sweep].region;
  const bool was_on = is_on(region);
  state().placement.set_rows(sweep, {extents.begin(), extents.end()});
  state().has_changed |= was_on && !is_on(region);
}

void Fusion::set_parameter(int region, int input, long first, const char* constraint,
                           std::initializer_list<int> sizes) {
  state().parameters.add(region, input, first, constraint, sizes);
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
  state().has_changed |= is_on(region);
  state().placement.leave(region, told);
}

void Fusion::review_attempt() const { require(!state().is_attempt || !state().has_changed); }

bool Fusion::is_on(int region) const noexcept {
  return state().is_attempt && state().placement.is_on(region);
}

std::shared_ptr<void>& Fusion::computed(int number) { return state().computed[number]; }

// A container of data is kept only where it is read, and more may come to be read there.
bool Fusion::lacks(int input) const noexcept {
  if (!state().sweeps.has_input(input)) return true;
  const SweepInput& own = state().sweeps.input(input);
  if (!own.is_given || own.values) return !own.is_given;
  return (!own.copy && state().placement.is_read(input, Placement::DEVICE)) ||
         (!own.bytes && state().placement.is_read(input, Placement::HOST));
}

bool Fusion::is_taken(int input) const { return state().sweeps.input(input).is_taken; }

std::vector<int>& Fusion::sizes_to_store() {
  state().sizes.clear();
  return state().sizes;
}

void Fusion::store(int input, std::unique_ptr<Argument> argument, bool is_fixed) {
  SweepInput& stored = state().sweeps.input(input);
  require(!stored.is_given || stored.sizes == state().sizes);
  stored.sizes = state().sizes;
  if (is_fixed && !argument->is_scalar) {
    const std::string_view bytes(static_cast<const char*>(argument->host), argument->bytes());
    if (!stored.bytes && state().placement.is_read(input, Placement::HOST))
      stored.bytes.emplace(bytes.begin(), bytes.end());
    try {
      if (!stored.copy && state().placement.is_read(input, Placement::DEVICE)) {
        stored.digest = std::hash<std::string_view>{}(bytes);
        const DeviceLock lock;
        auto& sent = threads_->shelf.place<cl::Buffer>("input " + std::to_string(input) + " " +
                                                       std::to_string(stored.digest));
        if (!sent) sent = Device::current().filled(argument->host, argument->bytes());
        stored.copy = sent;
      }
    } catch (const cl::Error& error) {
      state().give_up_all("the device has no room for the data");
      throw Unfusable{0, "the device has no room for the data (OpenCL error " +
                             std::to_string(error.err()) + ")"};
    }
  } else {
    if (argument->is_integer) {
      stored.own = Eigen::VectorXi::Map(static_cast<const int*>(argument->host), argument->size())
                       .cast<double>();
    } else {
      stored.own =
          Eigen::VectorXd::Map(static_cast<const double*>(argument->host), argument->size());
    }
    stored.values = stored.own.data();
  }
  stored.is_given = true;
  stored.is_taken = !is_fixed;
  if (!is_fixed) stored.argument = std::move(argument);
}

long Fusion::read(int input, std::optional<var>& log_jacobian) {
  const Parameters::Read found = state().parameters.read(input, state().sweeps.input(input));
  log_jacobian = found.log_jacobian;
  return found.count;
}

void Fusion::stage(int weights, int array, std::initializer_list<int> sizes) {
  state().sweeps.stage(weights, array, sizes);
}

void Fusion::require(bool holds) const {
  if (!holds) throw Replay();
}

void Fusion::launch(int sweep) { state().sweeps.launch(sweep); }

dense::Turn Fusion::take_turn(int region) {
  state().sweeps.note_dense(region);
  return {state().workspace, threads_->shelf,
          [=](const std::string& reason) { state().give_up(region, reason); }};
}

const double* Fusion::terms(int sweep) { return state().sweeps.terms(sweep); }

double Fusion::sum_alone(int sweep) { return state().sweeps.sum(sweep); }

var Fusion::sum_with_gradient(int sweep) { return state().sweeps.sum_with_gradient(sweep); }

}  // namespace stanforge
