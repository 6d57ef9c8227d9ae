# US GNP growth, as in Piantino and Lopes (2025): deep GPs and rivals. Under an hour of CPU.
name: gnp
data:
  fred: GNPC96  # or, for a file of your own, path: GNPC96.csv
  series: {GNPC96: {transform: growth, label: Real GNP}}
  start: 1952Q2
  end: 2024Q4
  recessions: https://fred.stlouisfed.org/graph/fredgraph.csv?id=USRECQ  # the NBER's quarters
origins: {first: 1984Q4, last: 2024Q3}
horizons: 12
window: expanding  # the paper leaves this open; its first window has 131 quarters
baseline: mean
models:
  mean: {type: mean}
  markov: {type: markov_switching}
  arima: {type: arima, differences: 0}
  ar_sv: {type: ar_sv}
  gp: {type: deep_gp, layers: 1}
  dgp2: {type: deep_gp, layers: 2}
  dgp3: {type: deep_gp, layers: 3}
  # The paper's models. Their warps fold, and at the default effort would take hours.
  paper_gp: {type: deep_gp, layers: 1, tails: normal}
  paper_dgp2: {type: deep_gp, layers: 2, tails: normal, tolerance: 0.1, particles: 40, max_particles: 80}
  paper_dgp3: {type: deep_gp, layers: 3, tails: normal, tolerance: 0.1, particles: 40, max_particles: 80, chains: 8}
subsamples:
  before_2020: {last: 2019Q4}
  recessions: {recessions: true}
