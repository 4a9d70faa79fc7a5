"""The figures and the HTML page of the audit. Only the command `report` imports this package."""
