"""Files and frames to typed columns; rules applied to whole columns."""
