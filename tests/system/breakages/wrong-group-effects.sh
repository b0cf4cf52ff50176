# The derivatives by a long vector of group effects are doubled. A flat regression is unharmed, and
# a multilevel model notices, says so, and gives the right numbers from Stan's own code.
kernel=$(echo "$1"/lib/python3.??/site-packages)/stanforge_fusion/emit/opencl/macros.cl
sed -i 's/SLOPE(n, pass) = slope/SLOPE(n, pass) = 2 * slope/' "$kernel"
grep -q '= 2 \* slope' "$kernel"
