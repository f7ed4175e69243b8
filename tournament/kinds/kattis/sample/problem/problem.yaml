problem_format_version: 2025-09
name: Median
uuid: 6f1d3c52-0b7e-4a49-9d0e-3a8c5e27b914
limits:
  time_limit: 2
