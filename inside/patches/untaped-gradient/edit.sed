/^#include <stan\/model\/model_functional.hpp>/a #include <stanforge/patches/untaped_gradient.hpp>
s/^\( *\)stan::math::gradient(model_functional<M>(model, \(.*\)), x, f, grad_f);/\1if (!stanforge::run::gradient(\&model, x, f, grad_f, \2))\n  &/
