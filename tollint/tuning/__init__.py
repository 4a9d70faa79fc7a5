"""Works out, from the results of runs, which rules a config needs and which it can do without."""
