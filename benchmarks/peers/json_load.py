"""Loads every JSON file below a folder, and prints how many there were."""

import json
import os
import sys

loaded = 0
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        if name.endswith(".json"):
            with open(os.path.join(folder, name), "rb") as file:
                json.load(file)
            loaded += 1
print(loaded)
