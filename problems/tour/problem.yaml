problem_format_version: 2025-09
type: [scoring, submit-answer]
name: Round trip
uuid: 6f0c1d52-7b1e-4a39-9c55-0d3a8e41b7a2
