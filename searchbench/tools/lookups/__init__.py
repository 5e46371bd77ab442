"""Questions put to an index, which tool sets and scripts share."""
