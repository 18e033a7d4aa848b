"""The public functions: they join the parts, and refuse rules that have errors."""
