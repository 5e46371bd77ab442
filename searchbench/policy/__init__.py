"""Search policies: anchor, lookahead and stopping, and the engine that drives them."""
