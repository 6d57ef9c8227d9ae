"""From a study and its data to a frozen plan of keyed fits, and the history of those plans."""
