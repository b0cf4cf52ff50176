"""Programs that are sums over rows, or only look so, for the row compiler."""
