test_categories:
  quick:
    test_patterns:
      - "quick_*"
      - "Pool.*"
      - "Soon.*"  # tollint: ignore[dead-filter] in a tier file
      - "Never.*"
    exclude: ["Pool.Launch"]
    labels: [quick]
  full:
    test_patterns: ["*"]
    labels: [full]
exclude_gpu:
  exclude_gpu_gfx120X_windows:
    test_patterns: ["*_bf16"]
    labels: [quick, full, ex_gpu_gfx120X]
