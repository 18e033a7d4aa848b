"""What holds for every valid record: check, require, diff."""
