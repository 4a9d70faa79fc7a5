"""`report` as one HTML page, from the templates beside this file."""
