/^#include <cmdstan\/return_codes.hpp>/a #include <stanforge/patches/output_size.hpp>
/^  stan::callbacks::interrupt interrupt;/i\  stanforge::tell_size_of_sample(parser, model, num_chains, sig_figs);
/^    return_code = stan::services::standalone_generate(/i\    stanforge::tell_size(model, true, fitted_params_vec[0].rows() * num_chains, sig_figs);
