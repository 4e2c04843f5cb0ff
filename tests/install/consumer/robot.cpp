// robot.c's check, from C++.
#include <cdae/cdae.h>
#include <cmath>
#include <iostream>
#include <memory>

int main(int count, char **words) {
  if (count != 2) return 2;
  std::unique_ptr<cdae_model, decltype(&cdae_model_free)> model(cdae_model_load(words[1], nullptr), cdae_model_free);
  std::unique_ptr<cdae_sim, decltype(&cdae_sim_free)> sim(model ? cdae_sim_new(model.get(), nullptr) : nullptr,
                                                          cdae_sim_free);
  double p[3], alpha = 0;
  if (!sim || cdae_sim_advance(sim.get(), 1.25) || cdae_sim_get(sim.get(), "p", p, 3) ||
      cdae_sim_get(sim.get(), "alpha[1]", &alpha, 1))
    return 1;
  double rod = std::hypot(std::hypot(p[0] - 0.2 - 0.3 * std::cos(alpha), p[1]), p[2] + 0.3 * std::sin(alpha));
  std::cout << "C++: alpha[1] = " << alpha << ", rod = " << rod << '\n';
  return !(std::abs(rod - 0.6) < 1e-12 && alpha > 0.5);
}
