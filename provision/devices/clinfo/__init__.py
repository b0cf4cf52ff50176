"""Reading clinfo's output as people paste it."""
