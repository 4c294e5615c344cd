"""What the page may ask. Each module has the `router` of one part of it."""
