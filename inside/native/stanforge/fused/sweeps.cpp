#include <stanforge/fused/device_sweep.hpp>
#include <stanforge/fused/host_sweep.hpp>
#include <stanforge/fused/sweeps.hpp>
#include <stanforge/fused/term_sweep.hpp>

namespace stanforge {

Sweeps::Sweeps(const Plan& plan, const Placement& placement, HostKernels (*host_kernels)(int),
               Shelf& shelf, bool is_first_thread)
    : plan_(plan),
      placement_(placement),
      host_kernels_(host_kernels),
      shelf_(shelf),
      sharing_(is_first_thread),
      sweeps_(plan.sweeps.size()),
      is_launched_(plan.sweeps.size() + plan.regions),
      is_started_(plan.sweeps.size()) {
  for (const SweepPlan& sweep : plan.sweeps) {
    for (const SweepPlan::Input& each : sweep.inputs) input(each.number);
  }
}

SweepInput& Sweeps::input(int number) {
  if (!has_input(number)) inputs_.resize(number + 1);
  return inputs_[number];
}

void Sweeps::begin(bool propto) {
  propto_ = propto;
  aboard_ = 0;
  std::fill(is_launched_.begin(), is_launched_.end(), false);
  std::fill(is_started_.begin(), is_started_.end(), false);
  for (SweepInput& each : inputs_) each.forget();
  if (trip_ == placement_.trip()) return;
  if (!trip_.empty()) sweeps_[trip_.back()].reset();
  trip_ = placement_.trip();
}

bool Sweeps::is_in_trip(int sweep) const {
  return std::binary_search(trip_.begin(), trip_.end(), sweep);
}

template <typename Action>
auto Sweeps::guarded(int sweep, Action action) {
  const int region = is_in_trip(sweep) ? Placement::TRIP_REGIONS : plan_.sweeps[sweep].region;
  try {
    return action();
  } catch (const cl::Error& error) {
    throw Unfusable{region, error.what() + (" gave OpenCL error " + std::to_string(error.err()))};
  } catch (const std::system_error& error) {
    throw Unfusable{region, error.what()};
  }
}

void Sweeps::start(int sweep) {
  guarded(sweep, [&] {
    std::unique_ptr<Sweep>& own = sweeps_[sweep];
    if (!own && placement_.where(sweep) == Placement::HOST) {
      own = std::make_unique<HostSweep>(plan_.sweeps[sweep], inputs_, placement_.rows(sweep),
                                        host_kernels_(sweep));
    } else if (!own && plan_.is_of_draws) {
      const DeviceLock lock;
      own = Device::current().with_fitting_groups([&] {
        return std::make_unique<TermSweep>(plan_.sweeps[sweep], inputs_, placement_.rows(sweep));
      });
    } else if (!own) {
      std::vector<DeviceSweep::Member> members;
      for (int each : is_in_trip(sweep) ? trip_ : std::vector{sweep})
        members.push_back({plan_.sweeps[each], int(placement_.rows(each))});
      const DeviceLock lock;
      own = Device::current().with_fitting_groups(
          [&] { return std::make_unique<DeviceSweep>(members, inputs_, shelf_, sharing_); });
    }
    own->launch(propto_);
  });
  is_started_[sweep] = true;
}

double Sweeps::wait(int sweep) {
  return guarded(sweep, [&] { return sweeps_[sweep]->wait(); });
}

void Sweeps::stage(int weights, int array, const std::vector<int>& sizes) {
  input(std::max(weights, array));
  long count = 1;
  for (int each : sizes) count *= std::max(each, 0);
  double* elements = inputs_[array].own.setZero(count).data();
  double* derivatives = inputs_[weights].own.setZero(count).data();
  inputs_[array].point_at(elements, derivatives, sizes);
  inputs_[weights].point_at(derivatives, elements, sizes);
}

void Sweeps::run_stage(int sweep) {
  start(sweep);
  wait(sweep);
  sweeps_[sweep]->pass_on(1);
  if (is_on_device(sweep)) gradient.settle();  // its next run overwrites the totals
}

void Sweeps::launch(int sweep) {
  if (placement_.rows(sweep) < 0) throw Replay();
  if (!placement_.rows(sweep)) return;
  is_launched_[sweep] = true;
  if (is_in_trip(sweep)) {
    if (++aboard_ == trip_.size()) start(sweep);
  } else if (plan_.sweeps[sweep].is_stage()) {
    run_stage(sweep);
    sum(sweep);
    stan::math::reverse_pass_callback([this, sweep] { run_stage(sweep); });
  } else {
    start(sweep);
  }
}

double Sweeps::sum(int sweep) {
  const double found = is_launched_[sweep] ? wait(sweep) : 0;
  if (!std::isfinite(found)) throw Replay();
  return found;
}

const double* Sweeps::terms(int sweep) {
  sum(sweep);
  return is_launched_[sweep] ? static_cast<TermSweep&>(*sweeps_[sweep]).terms() : nullptr;
}

var Sweeps::sum_with_gradient(int sweep) {
  if (!is_launched_[sweep]) return 0;
  return stan::math::make_callback_var(
      sum(sweep), [own = sweeps_[sweep].get()](const auto& result) { own->pass_on(result.adj()); });
}

// Early warm-up often overflows to a density of 0. Stan would agree, and far later.
double Sweeps::finish() {
  if (aboard_ != trip_.size()) throw Replay();
  double total = 0;
  for (const Placement::Place place : {Placement::HOST, Placement::DEVICE}) {
    for (std::size_t sweep = 0; sweep < sweeps_.size(); sweep++) {
      if (!is_started_[sweep] || placement_.where(sweep) != place) continue;
      if (plan_.sweeps[sweep].is_deferred) {
        total += wait(sweep);
        sweeps_[sweep]->pass_on(1);
      } else {
        sum(sweep);
      }
    }
  }
  if (!(total < INFINITY)) throw Replay();
  return total;
}

void Sweeps::end() noexcept {
  for (std::size_t sweep = 0; sweep < sweeps_.size(); sweep++) {
    try {
      if (is_started_[sweep] && is_on_device(sweep)) wait(sweep);
    } catch (const Unfusable&) {  // which the evaluation has met too, or the next one will
    }
  }
}

}  // namespace stanforge
