"""`verify --full`: everything that can run on the device, against the CPU."""
