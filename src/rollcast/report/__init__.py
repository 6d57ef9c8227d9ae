"""From a run's tables to what people read.

| module | gives |
| --- | --- |
| `summary` | the typed facts: each variable's forecasts, its models' records and the verdicts |
| `tables`, `charts` | those facts laid out, in no particular format |
| `page`, `brief`, `console`, `latex`, `workbook` | the formats |
"""
