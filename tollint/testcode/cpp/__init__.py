"""C++, with C, HIP and CUDA: its reader, the comparisons of its frameworks, and how GoogleTest runs a test."""
