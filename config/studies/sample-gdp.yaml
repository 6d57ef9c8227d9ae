# US GDP growth: Gaussian processes of each depth against simple baselines. Needs no download.
name: sample-gdp
data:
  sample: macrodata
  series: {realgdp: {transform: growth, label: Real GDP}}
origins: {first: 1985Q1, every: 2}
horizons: 8
baseline: mean
models:
  mean: {type: mean}
  random_walk: {type: random_walk}
  arima: {type: arima}
  ar_sv: {type: ar_sv}
  gp: {type: deep_gp, layers: 1}
  dgp2: {type: deep_gp, layers: 2}
  dgp3: {type: deep_gp, layers: 3}
