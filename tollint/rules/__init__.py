"""What every rule file comes down to, whatever its format: rules, their order, and where they apply."""
