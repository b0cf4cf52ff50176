#include <sched.h>
#include <signal.h>
#include <stanforge/device/crew.hpp>
#include <stanforge/device/device.hpp>
#include <thread>

namespace stanforge::crew {
namespace {

constexpr int MOST_HANDS = 8;
// A hand that has had no work for this long takes naps, which grow to the second length.
constexpr Clock::duration STAYS_AWAKE = std::chrono::milliseconds(5),
                          LONGEST_NAP = 40 * STAYS_AWAKE;

// Each hand has a share of the blocks, which so stay in its cache. The caller does any share that
// has not been begun, and so never waits for a hand that sleeps, has no core, or was lost in a
// fork.
class Crew {
 public:
  explicit Crew(int hands) : shares_(hands) {
    for (int hand = 1; hand < hands; hand++) std::thread(&Crew::serve, this, hand).detach();
  }

  void run(long blocks, const std::function<void(long)>& visit) {
    blocks_ = blocks;
    visit_ = &visit;
    runs_++;
    for (Share& each : shares_) each.state = Share::WAITING;
    for (std::size_t hand = 0; hand < shares_.size(); hand++) attempt(hand);
    for (Share& each : shares_) {
      while (!spin_until([&] { return each.state == Share::DONE; }, std::chrono::microseconds(200)))
        sched_yield();
    }
  }

  std::mutex in_use;

 private:
  struct alignas(64) Share {
    enum State { DONE, WAITING, BEGUN };
    std::atomic<State> state = DONE;
  };

  bool attempt(long hand) {
    std::atomic<Share::State>& state = shares_[hand].state;
    Share::State expected = Share::WAITING;
    if (state != expected || !state.compare_exchange_strong(expected, Share::BEGUN)) return false;
    const long hands = shares_.size();
    for (long block = hand * blocks_ / hands; block < (hand + 1) * blocks_ / hands; block++)
      (*visit_)(block);
    state = Share::DONE;
    return true;
  }

  void serve(int hand) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    for (Clock::time_point last_busy = Clock::now();;) {
      if (spin_until([&] { return attempt(hand); }, std::chrono::microseconds(20))) {
        last_busy = Clock::now();
      } else if (Clock::now() - last_busy < STAYS_AWAKE) {
        sched_yield();
      } else {
        const long seen = runs_;
        std::this_thread::sleep_for(std::min(LONGEST_NAP, (Clock::now() - last_busy) / 8));
        if (runs_ != seen) last_busy = Clock::now();
      }
    }
  }

  std::vector<Share> shares_;
  long blocks_ = 0;
  const std::function<void(long)>* visit_ = nullptr;
  std::atomic<long> runs_ = 0;
};

int hands() {
  if (const std::string_view given = setting("STANFORGE_HOST_THREADS"); !given.empty())
    return std::clamp(std::atoi(given.data()), 1, MOST_HANDS);
  cpu_set_t cores;
  const bool is_known = sched_getaffinity(0, sizeof cores, &cores) == 0;
  return std::clamp(is_known ? CPU_COUNT(&cores) / 4 : 1, 1, MOST_HANDS);
}

}  // namespace

void share_out(long blocks, const std::function<void(long)>& visit) {
  static Crew& crew = *new Crew(hands());
  const std::unique_lock lock(crew.in_use, std::try_to_lock);
  if (lock) return crew.run(blocks, visit);
  for (long block = 0; block < blocks; block++) visit(block);
}

}  // namespace stanforge::crew
