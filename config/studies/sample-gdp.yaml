# US GDP growth: Gaussian processes of each depth against simple baselines. Needs no download.
name: sample-gdp
data:
  sample: macrodata
  series: {realgdp: growth}
origins: {first: 1998Q3, every: 4}
horizons: 8
baseline: mean
models:
  mean: {type: mean}
  random_walk: {type: random_walk}
  arima: {type: arima}
  ar_sv: {type: ar_sv}
  gp: {type: deep_gp, layers: 1}
  dgp2: {type: deep_gp, layers: 2, max_particles: 40}  # less than the usual effort
  dgp3: {type: deep_gp, layers: 3, chains: 4, draws: 500}  # a quarter of the usual effort
