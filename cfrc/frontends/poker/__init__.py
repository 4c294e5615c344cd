"""The hold'em front end: a spot file, lowered to a range program or to an explicit tree."""
