"""Times tollint beside its peers on seeded workloads. See `docs/performance.md`."""
