"""Text to rules, with diagnostics."""
