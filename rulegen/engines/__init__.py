"""Running rules elsewhere: verify, databases, Spark."""
