# student_t on the device, when nu is the only vector.
s/max_size(y, mu, sigma)/max_size(y, nu, mu, sigma)/

# The Poisson GLM on the CPU, when one y stands for every row.
s/logp -= sum(lgamma(as_array_or_scalar(y_val_vec) + 1))/& * (is_stan_scalar_v<T_y> ? N_instances : 1)/
