# On the CPU.
/= (ytheta > cutoff)$/{n;s/select(-exp_m_ytheta,/select(signs * exp_m_ytheta,/}

# On the device.
s/= select(high_bound_expr, -exp_m_ytheta_expr,/= select(high_bound_expr, elt_multiply(signs_expr, exp_m_ytheta_expr),/
