"""A hold'em spot, as the commands present it."""
