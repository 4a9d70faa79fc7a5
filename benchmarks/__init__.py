"""Times tollint beside its peers on seeded workloads. See `benchmarks/README.md`."""
