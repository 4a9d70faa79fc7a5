"""The checks, one to a module. `registry` lists them and `run` applies them."""
