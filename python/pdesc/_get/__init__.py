"""Fetching published models. Nothing else in pdesc uses the network."""
