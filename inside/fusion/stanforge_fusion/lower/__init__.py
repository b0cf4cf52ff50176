"""From Stan's statements to the array program. `model.lower` is the way in."""
