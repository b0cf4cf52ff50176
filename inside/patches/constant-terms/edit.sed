# The Poisson GLM, when one y stands for every row.
s/logp -= sum(lgamma(as_array_or_scalar(y_val_vec) + 1))/& * (is_stan_scalar_v<T_y> ? N_instances : 1)/
