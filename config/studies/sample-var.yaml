# A small US VAR of trees under BART's and Minnesota DART's priors, beside a BVAR. Needs no download.
name: sample-var
data:
  sample: macrodata
  series:
    realgdp: {transform: growth, label: Real GDP}
    realcons: growth
    realinv: growth
    cpi: {transform: growth, label: Consumer prices}
    unemp: diff
    tbilrate: diff
targets: [realgdp, cpi]
origins: {first: 1985Q3, every: 4}
horizons: 4
baseline: mean
models:
  mean: {type: mean}
  bvar: {type: bvar_sv}
  # 50 trees settle far sooner than the usual 200.
  bart: {type: tree_var, split_prior: uniform, trees: 50}
  minnesota: {type: tree_var, split_prior: minnesota, trees: 50}
