// Takes the place of CmdStan's main. Each Rota stands for a process on the GPU named by argv[1].
#include <chrono>
#include <fstream>
#include <iostream>
#include <stanforge/turns.hpp>
#include <thread>

using namespace std::chrono;

std::int64_t deadline(const char* path) {
  std::int64_t found = -1;
  std::ifstream(path).read(reinterpret_cast<char*>(&found), sizeof found);
  return found;
}

int main(int, char** argv) {
  stanforge::Rota stuck(argv[1]), waiting(argv[1]), leisurely(argv[1]);
  const auto start = steady_clock::now();
  stuck.enter();
  waiting.enter();
  std::cout << "waited_ms " << duration_cast<milliseconds>(steady_clock::now() - start).count() << "\n";
  waiting.leave();

  for (int call = 0; call < 10; call++) {
    leisurely.enter();
    leisurely.leave();
    std::this_thread::sleep_for(2ms);
  }
  leisurely.enter();
  std::cout << "deadline " << deadline(argv[2]) << "\n";
}
