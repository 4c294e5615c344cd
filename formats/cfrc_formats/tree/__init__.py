"""What the compiler makes of an explicit tree, each with the checks that a load runs."""
