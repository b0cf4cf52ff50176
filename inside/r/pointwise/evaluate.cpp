// What R calls. Threads take the observations in blocks, so only the result is ever stored whole.
#include <stanforge/pointwise/criteria.hpp>
#include <sys/mman.h>
#include <atomic>
#include <future>
#include "observations.hpp"

namespace stanforge::pointwise {
namespace {

// A block has about this many draws of observations, and random numbers of its own. So these do
// not depend on the number of threads.
constexpr long BLOCK = 1 << 16;
constexpr std::uintptr_t HUGE_PAGE = 2 << 20;

// The result has a column for each observation, or for `some`. Probabilities have a layer for each
// class.
struct Request {
  std::string what;
  long height, width, layers, chains, threads;
  const int *some, *seed;
  double* reals;
  int* counts;

  Request(SEXP it, SEXP result)
      : what(text(it, "what")),
        height(integers(it, "shape")[0]),
        width(integers(it, "shape")[1]),
        layers(Rf_length(member(it, "shape")) > 2 ? integers(it, "shape")[2] : 1),
        chains(Rf_asInteger(member(it, "chains"))),
        threads(Rf_asInteger(member(it, "threads"))),
        some(integers(it, "some")),
        seed(integers(it, "seed")),
        reals(Rf_isReal(result) ? REAL(result) : nullptr),
        counts(Rf_isReal(result) ? nullptr : INTEGER(result)) {}
};

class Worker {
 public:
  Worker(const Observations& all, const Request& request)
      : all_(all),
        request_(request),
        cursor_(all),
        values_(all.draws),
        room_(all.draws),
        classes_(request.layers, all.draws) {}

  void fill(long first, long end) {
    if (request_.seed) {
      std::seed_seq words{request_.seed[0], request_.seed[1], int(first)};
      engine_.seed(words);
    }
    for (long column = first; column < end; column++) {
      find(request_.some ? request_.some[column] - 1 : column, column * request_.height);
    }
  }

 private:
  void find(long row, long place) {
    const std::string_view what = request_.what;
    if (what == "draws") return draw(row, place);
    Eigen::Map<Draws> out(request_.reals + place, request_.height);
    if (what == "log_lik") return cursor_.log_likelihood(row, out);
    if (what == "probabilities") return find_probabilities(row, out.data());
    if (what == "parameter") {
      return require_finite(out = View(cursor_.move_to(row).parameters[0], out.size()));
    }
    cursor_.log_likelihood(row, values_);
    if (what == "loo") {
      const auto found =
          criteria::loo_of(values_.data(), room_.data(), all_.draws, request_.chains);
      out << found.elpd, found.error, found.p_loo, found.pareto_k, found.n_eff, found.r_eff;
    } else {  // elpd_waic and p_waic
      const double variance = (values_ - values_.mean()).square().sum() / (all_.draws - 1);
      out << criteria::spread_of(values_.data(), room_.data(), all_.draws).log_mean - variance,
          variance;
    }
  }

  void draw(long row, long place) {
    Family& family = cursor_.move_to(row);
    for (long s = 0; s < all_.draws; s++) values_[s] = family.draw(s, engine_);
    require_finite(values_);
    if (request_.counts) std::copy_n(values_.data(), all_.draws, request_.counts + place);
    if (request_.reals) std::copy_n(values_.data(), all_.draws, request_.reals + place);
  }

  void find_probabilities(long row, double* out) {
    const long layer = request_.height * request_.width;
    Family& family = cursor_.move_to(row);
    for (long s = 0; s < all_.draws; s++) {
      family.probabilities(s, &classes_(0, s));
    }
    require_finite(View(classes_.data(), classes_.size()));
    for (long k = 0; k < request_.layers; k++) {
      Eigen::Map<Draws>(out + k * layer, all_.draws) = classes_.row(k);
    }
  }

  const Observations& all_;
  const Request& request_;
  Cursor cursor_;
  Engine engine_;
  Draws values_, room_;
  Eigen::ArrayXXd classes_;
};

class Job {
 public:
  Job(SEXP observations, SEXP request, SEXP result)
      : all_(observations), request_(request, result), step_(std::max(1L, BLOCK / all_.draws)) {}

  ~Job() { next_ = request_.width; }

  // Whether the result is whole. Ctrl-C jumps out of this, so it holds nothing with a destructor.
  bool run() {
    try {
      while (long(threads_.size()) < std::min(request_.threads, request_.width / step_ + 1)) {
        threads_.push_back(std::async(std::launch::async, &Job::work, this));
      }
    } catch (const std::system_error&) {  // the user may have no more threads
      if (threads_.empty()) return false;
    }
    bool is_whole = true;
    for (auto& thread : threads_) {
      while (thread.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        R_CheckUserInterrupt();
      }
      is_whole &= thread.get();
    }
    return is_whole;
  }

 private:
  bool work() try {
    Worker worker(all_, request_);
    for (long first; (first = next_.fetch_add(step_)) < request_.width;) {
      worker.fill(first, std::min(first + step_, request_.width));
    }
    return true;
  } catch (...) {
    next_ = request_.width;
    return false;
  }

  const Observations all_;
  const Request request_;
  const long step_;
  std::atomic<long> next_ = 0;
  std::vector<std::future<bool>> threads_;  // last, so that they end before the rest goes
};

// Touching small pages for the first time would take longer than filling them.
void ask_for_huge_pages(SEXP result) {
  const auto start = reinterpret_cast<std::uintptr_t>(DATAPTR_RO(result));
  const auto end = start + Rf_xlength(result) * (Rf_isReal(result) ? sizeof(double) : sizeof(int));
  const auto first = (start / HUGE_PAGE + 1) * HUGE_PAGE;
  if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

}  // namespace

// An array, or NULL if the call is left to brms.
extern "C" [[gnu::visibility("default")]] SEXP evaluate(SEXP observations, SEXP request) {
  const SEXP shape = member(request, "shape");
  R_xlen_t size = 1;
  for (int at = 0; at < Rf_length(shape); at++) size *= INTEGER_ELT(shape, at);
  const bool has_counts = Rf_asLogical(member(request, "counts"));
  const SEXP result = PROTECT(Rf_allocVector(has_counts ? INTSXP : REALSXP, size));
  Rf_setAttrib(result, R_DimSymbol, shape);
  ask_for_huge_pages(result);
  Job* job = new Job(observations, request, result);
  const auto run = [](void* it) { return Rf_ScalarLogical(static_cast<Job*>(it)->run()); };
  const auto end = [](void* it) { delete static_cast<Job*>(it); };
  const bool is_whole = Rf_asLogical(R_ExecWithCleanup(run, job, end, job));
  UNPROTECT(1);
  return is_whole ? result : R_NilValue;
}

}  // namespace stanforge::pointwise
