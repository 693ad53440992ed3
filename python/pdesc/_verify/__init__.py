"""Running models in real runtimes, and comparing what they give."""
