kernel void count(global int* launches) { ++*launches; }
