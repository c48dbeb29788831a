"""What a robot needs once it is at work. Each module is loaded only if it is used."""
