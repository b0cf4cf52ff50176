rm "$1"/etc/OpenCL/vendors/*.icd
