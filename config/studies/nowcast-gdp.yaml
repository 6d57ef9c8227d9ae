# Nowcasts of US GDP growth at the end of each month, from what was public then: docs/nowcasting.md.
name: nowcast-gdp
data:
  vintages:
    # Or a file of your own: routputMvQd.xlsx
    - https://www.philadelphiafed.org/-/media/FRBP/Assets/Surveys-And-Data/real-time-data/data-files/xlsx/routputMvQd.xlsx
    # Save FRED-MD's historical vintages from the St. Louis Fed beside this file, under this name.
    - fred-md-vintages.zip
  series:
    ROUTPUT: {transform: annualised, label: Real GDP}
    # Spending and income
    DPCERA3M086SBEA: growth
    RETAILx: growth
    CMRMTSPLx: growth
    W875RX1: growth
    # Production, orders and stocks
    INDPRO: growth
    IPMANSICS: growth
    CUMFNS: diff
    AMDMNOx: growth
    ANDENOx: growth
    BUSINVx: growth
    ISRATIOx: diff
    # Labour
    PAYEMS: growth
    USGOOD: growth
    CE16OV: growth
    UNRATE: diff
    CLAIMSx: growth
    AWHMAN: diff
    # Housing
    HOUST: growth
    PERMIT: growth
    # Prices and interest rates
    CPIAUCSL: growth
    PCEPI: growth
    FEDFUNDS: diff
    TB3MS: diff
    GS10: diff
  start: 1985Q1
targets: [ROUTPUT]
origins: {first: 2001Q4, as_of: [1, 2, 3, 4]}
horizons: 2
baseline: mean
models:
  mean: {type: mean}
  nowcast: {type: nowcast}
  # The usual benchmark, which takes several times as long.
  # factor: {type: dynamic_factor}
  # For the Survey of Professional Forecasters, save its median growth file beside this one.
  # survey:
  #   type: imported
  #   path: medianGrowth.xlsx
  #   sheet: RGDP
  #   columns: [drgdp2, drgdp3]
  #   dated: first_target
  #   as_of: 2
  #   units: annualised_compound
subsamples:
  before_2020: {last: 2019Q4}
  in_2020: {first: 2020Q1, last: 2020Q4}
  from_2021: {first: 2021Q1}
