"""Forecasts under a scenario, from a VAR's stored posterior. No model imports any of this.

| module        | turns                                                       |
| `assumptions` | what a study assumes into conditions on modelled values     |
| `simulation`  | a posterior and conditions into many paths                  |
| `weights`     | each draw's chance of the conditions into its weight        |
| `difference`  | the draws' means into a difference and its band             |
| `conditional` | those into a scenario's paths, its difference and its check |
| `run`         | a plan's scenarios into files, and those into tables        |
"""
