test_categories:
  quick:
    test_patterns: ["quick_*"]
    exclude: ["*.wide_*"]
    labels: [quick]
  full:
    test_patterns: ["*"]
    labels: [full]
exclude_gpu:
  exclude_gpu_gfx120X_windows:
    test_patterns: ["*_bf16"]
    labels: [quick, full, ex_gpu_gfx120X]
