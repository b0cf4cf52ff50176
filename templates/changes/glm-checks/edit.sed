# The categorical kernel: classes are counted from 0 here.
s/class_idx > N_classes/class_idx >= N_classes/

# The categorical check. y and alpha differ in length, so they cannot share a kernel.
/^    results(check_cl(function, "Vector of dependent variables", y_val,$/,/isfinite(alpha_val));/c\
    check_cl(function, "Vector of dependent variables", y_val, "a class of beta")\
        = y_val >= 1 && y_val <= static_cast<int>(N_classes);\
    check_cl(function, "Intercept", alpha_val, "finite") = isfinite(alpha_val);

# The normal GLM checks its arguments only if this sum is not finite.
s/colwise_sum(y_scaled_sq_expr)/colwise_sum(select(sigma_val > 0 \&\& isfinite(sigma_val), y_scaled_sq_expr, NOT_A_NUMBER))/

# The negative binomial kernel looks at the predictor before it adds the intercept.
/theta += alpha\[gid \* is_alpha_vector\];/a\        if (!isfinite(theta)) logp = NAN;
