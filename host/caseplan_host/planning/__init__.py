"""Planning on the host: building packs, training them, and running the core on them."""
