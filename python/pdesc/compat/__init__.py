"""Stand-ins for other tools, for the scripts that call them."""
