"""The compiled code. Kernels check nothing and allocate nothing: their callers do both."""
