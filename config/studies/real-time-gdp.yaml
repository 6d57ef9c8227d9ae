# US GDP growth on the Philadelphia Fed's vintages, as it was known at the time. A minute of CPU.
name: real-time-gdp
data:
  # Or a file of your own: vintages: ROUTPUTQvQd.xlsx
  vintages: https://www.philadelphiafed.org/-/media/FRBP/Assets/Surveys-And-Data/real-time-data/data-files/xlsx/ROUTPUTQvQd.xlsx
  series: {ROUTPUT: {transform: annualised, label: Real GDP}}
  start: 1960Q1
  release: 2
origins: {first: 1984Q4}
horizons: 5
baseline: mean
models:
  mean: {type: mean}
  ar2: {type: arima, order: [2, 0, 0]}
  ar_sv: {type: ar_sv}
  # For the Survey of Professional Forecasters, save its median growth file beside this one.
  # survey:
  #   type: imported
  #   path: medianGrowth.xlsx
  #   sheet: RGDP
  #   columns: [drgdp2, drgdp3, drgdp4, drgdp5, drgdp6]
  #   dated: first_target
  #   units: annualised_compound
pools:
  pool: {weights: performance}
quantities:
  year_on_year: {series: ROUTPUT, transform: yoy}
subsamples:
  before_2020: {last: 2019Q4}
