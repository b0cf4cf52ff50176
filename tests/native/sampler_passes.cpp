// Prints how many results of the sampler's passes differ from those of Eigen's expressions.
#include <stanforge/patches/sampler_passes.hpp>
#include <cstdio>

using namespace stanforge::sampler;
using Eigen::VectorXd;

int differences(int size) {
  const auto random = [&]() -> VectorXd { return VectorXd::Random(size) / 3; };
  const VectorXd m = random().cwiseAbs();
  const auto dot = [&](const VectorXd& p, const VectorXd& rho) {
    return VectorXd(m.cwiseProduct(p)).dot(rho);
  };
  const double epsilon = 0.3;
  VectorXd q = random(), p = random(), g = random();
  VectorXd next_q(size), next_p(size), out(size);
  const Midway next{next_q.data(), next_p.data()};
  const auto kick = [&] { p -= 0.5 * epsilon * g; };
  const auto drift = [&] { q += epsilon * VectorXd(m.cwiseProduct(p)); };
  int wrong = 0;

  const VectorXd before = p;
  begin_step(m, epsilon, q.data(), p.data(), g.data(), next);
  kick(), drift();
  wrong += next_q != q || next_p != p;

  VectorXd slope = random().cwiseMax(0);  // the diagnostic file shows the sign of a zero
  g = -slope;
  const auto sums = join_steps<ENERGY_AND_TURN>(m, epsilon, q.data(), slope.data(), next,
                                                out.data(), before.data());
  kick();
  wrong += out != p || (size && std::memcmp(slope.data(), g.data(), size * sizeof(double)));
  wrong += sums != std::array{dot(p, p), dot(p, before + p), dot(before, before + p)};
  kick(), drift();
  wrong += next_q != q || next_p != p;

  const VectorXd a = random(), b = random(), c = random(), d = random(), ab = a + b, cd = c + d;
  const Momenta left{a.data(), b.data(), ab.data()}, right{c.data(), d.data(), cd.data()};
  const std::array turns = {dot(a, ab + cd), dot(d, ab + cd), dot(a, ab + c),
                            dot(c, ab + c),  dot(b, cd + b),  dot(d, cd + b)};
  wrong += join_stretches<true>(m, left, right, out.data()) != turns || out != ab + cd;
  wrong += join_stretches<false>(m, left, right, out.data()) != turns || out != ab + cd;
  return wrong;
}

int main() {
  int wrong = 0;
  for (int size = 0; size < 100; ++size) wrong += differences(size);
  std::printf("wrong %d\n", wrong);
}
