"""The Tetris benchmark."""
