/^#include <stan\/mcmc\/hmc\/integrators\/expl_leapfrog.hpp>/a #include <stanforge/patches/lean_sampler.hpp>
s/base_nuts<Model, [^>]*>/stanforge::sampler::Nuts<Model, &>/
s/base_static_hmc<Model, [^>]*>/stanforge::sampler::StaticHmc<Model, &>/
