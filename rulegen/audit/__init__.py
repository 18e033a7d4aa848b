"""Rules held against data: the score and the report."""
