"""Planning from cases: retrieve, reuse, check and retain, with search behind them."""
