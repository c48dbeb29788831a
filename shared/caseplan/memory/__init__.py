"""Cases in a fixed number of bytes, and what is forgotten to stay within them."""
