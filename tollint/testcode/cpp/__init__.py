"""C++, with C, HIP and CUDA: its reader, its frameworks' comparisons, and how GoogleTest runs a test."""
