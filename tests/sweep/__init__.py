"""Generates forms of every op, runs them in the real runtimes, and learns what each gets right."""
