"""Columns to a tree, and a tree to rules."""
