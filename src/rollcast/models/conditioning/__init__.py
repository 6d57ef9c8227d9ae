"""A VAR's paths, given what is known or assumed of its future: a ragged edge, or a scenario.

Given a posterior draw, the conditions inform every shock and volatility up to the last of them, in
earlier periods too. An edge leaves each draw its weight, so that no fit is refused. A scenario
goes on to weigh the draws, in `rollcast.scenarios`.

| module      | job                                                          |
| `system`    | any VAR's posterior draws, as a law of motion                |
| `limits`    | conditions, in that system's units                           |
| `gaussian`  | conditions that are linear in the shocks                     |
| `particles` | the others: past the first period, under a nonlinear mean    |
| `paths`     | chooses between them, and goes on to the last horizon        |
"""
