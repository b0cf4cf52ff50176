# The GLM.
/= (ytheta > cutoff)$/{n;s/select(-exp_m_ytheta,/select(signs * exp_m_ytheta,/}

# The distribution.
/= (ntheta > cutoff)$/{n;s/select(-exp_m_ntheta,/select(signs * exp_m_ntheta,/}
