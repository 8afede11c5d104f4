"""What games ask of a world besides paths: about one node, or about an array of them."""
