"""One case at a time: explain and consult."""
