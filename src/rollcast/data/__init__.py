"""From files to transformed series.

A file is read in these steps, a module each:

    cells      its bytes become grids of text, one for each sheet (grid, numbers)
    calendars  a line or pair of lines holds the periods (spellings, periods)
    columns    the others hold values, names or neither
    names      the fewest lines that tell the series apart name them (headings)
    layout     the best calendar under which all this makes sense is taken
    values     the numbers are gathered, and what would be lost is refused
    panel      one sheet is chosen, and brought to one frequency (aggregation)
"""
