"""One renderer for each format. A renderer makes no decisions, and keeps users' text as text."""
