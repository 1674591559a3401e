problem_format_version: 2025-09
type: interactive
name: The heavy coin
uuid: 2b9e7c14-53da-4f86-8a07-c61f90d4e3b5
limits:
  time_limit: 1
  memory: 256
