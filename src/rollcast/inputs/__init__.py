"""The data that a study uses: its files, series, periods, origins and vintages."""
