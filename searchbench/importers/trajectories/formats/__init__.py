"""A thin reader for each format. None of them works out a sighting."""
