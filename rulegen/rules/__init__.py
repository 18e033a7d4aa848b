"""Inputs, conditions and decisions; how they print; the reference evaluator."""
