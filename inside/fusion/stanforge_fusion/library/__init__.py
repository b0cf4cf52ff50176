"""Stan's functions and densities, written in the array program's operations."""
