# A product's derivative is off by one part in a hundred million, which a program's own check allows.
kernel=$(echo "$1"/lib/python3.??/site-packages)/stanforge_fusion/emit/opencl/macros.cl
sed -i 's/+= slope \* ELEMENT(/+= 1.00000001 * slope * ELEMENT(/' "$kernel"
grep -q 1.00000001 "$kernel"
