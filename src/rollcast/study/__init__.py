"""From a study file to a frozen plan of fits."""
