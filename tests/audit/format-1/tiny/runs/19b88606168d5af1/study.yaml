{
 "name": "tiny",
 "data": {
  "path": "data.csv",
  "series": {
   "gdp": "growth"
  }
 },
 "origins": {
  "first": "2014Q3"
 },
 "horizons": 2,
 "models": {
  "mean": {
   "type": "mean",
   "draws": 16
  },
  "gp": {
   "type": "deep_gp",
   "layers": 1,
   "draws": 8,
   "max_chains": 4
  }
 },
 "figures": [],
 "pools": {
  "pool": {}
 }
}