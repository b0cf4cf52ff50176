"""From the data in images/ and templates/ to a build folder."""
