"""Rules to standalone programs."""
